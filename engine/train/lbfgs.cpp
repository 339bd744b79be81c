#include "engine/train/lbfgs.h"

#include <deque>
#include <vector>

namespace hone {
namespace {

struct Secant {
  Eigen::VectorXf step;
  Eigen::VectorXf change;  ///< Of the gradient, over the step.
  float curvature;         ///< The product of the two.
};

/// The gradient times the inverse of the Hessian that the secants imply, by the two-loop recursion.
Eigen::VectorXf newton_step(const std::deque<Secant>& secants, Eigen::VectorXf vector) {
  std::vector<float> shares(secants.size());
  for (size_t index = secants.size(); index-- > 0;) {
    shares[index] = secants[index].step.dot(vector) / secants[index].curvature;
    vector -= shares[index] * secants[index].change;
  }
  if (!secants.empty()) vector *= secants.back().curvature / secants.back().change.squaredNorm();
  for (size_t index = 0; index < secants.size(); ++index)
    vector += (shares[index] - secants[index].change.dot(vector) / secants[index].curvature) * secants[index].step;
  return vector;
}

}  // namespace

void minimize(const Convex& function, Eigen::VectorXf& point, int most_steps) {
  constexpr size_t kMemory = 10;
  constexpr int kMostHalvings = 20;
  constexpr double kSufficientDecrease = 1e-4;
  constexpr double kTolerance = 1e-5;
  std::deque<Secant> secants;
  Eigen::VectorXf gradient(point.size());
  Eigen::VectorXf next_gradient(point.size());
  double value = function(point, gradient);
  for (int taken = 0, idle = 0; taken < most_steps && idle < 2; ++taken) {
    Eigen::VectorXf step = -newton_step(secants, gradient);
    double next = function(point + step, next_gradient);
    for (int halvings = 0; !(next <= value + kSufficientDecrease * gradient.dot(step)); ++halvings) {
      if (halvings == kMostHalvings) return;
      step /= 2;
      next = function(point + step, next_gradient);
    }
    point += step;
    const Eigen::VectorXf change = next_gradient - gradient;
    if (const float curvature = step.dot(change); curvature > 0) secants.push_back({step, change, curvature});
    if (secants.size() > kMemory) secants.pop_front();
    idle = value - next <= kTolerance * next ? idle + 1 : 0;
    value = next;
    gradient.swap(next_gradient);
  }
}

}  // namespace hone
