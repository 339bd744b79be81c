#pragma once

#include <Eigen/Core>
#include <functional>

namespace hone {

/// A smooth convex function: returns its value at a point, and writes its gradient there.
using Convex = std::function<double(const Eigen::VectorXf& point, Eigen::VectorXf& gradient)>;

/// Moves `point` to the function's minimum by L-BFGS, until steps gain next to nothing or there have been
/// `most_steps`.
void minimize(const Convex& function, Eigen::VectorXf& point, int most_steps);

}  // namespace hone
