#include "engine/problems/course.h"

#include <Eigen/Core>

namespace hone {

std::vector<float> Course::smoothed(bool logit) const {
  const int64_t run = std::min<int64_t>(smoothing, rows());
  std::vector<float> means(rows() - run + 1);
  for (int64_t first = 0; first < std::ssize(means); ++first) {
    for (int64_t row = first; row < first + run; ++row)
      means[first] += logit ? 1 / (1 + std::exp(-values[row * width])) : values[row * width];
    means[first] /= static_cast<float>(run);
  }
  return means;
}

Pooling::Pooling(const Plan& plan, bool peak) : peak_(peak) {
  const std::vector<std::vector<int>> users = consumers(plan.graph);
  for (const int tensor : plan.request.outputs) {
    Part& part = parts_.emplace_back(Part{stored_floats(plan, tensor)});
    if (users[tensor].size() != 1 || part.size == 0 || plan.values[tensor].shape.empty() ||
        plan.values[tensor].shape.back() != part.size)
      continue;
    const Operation& next = plan.graph.operations[users[tensor].front()];
    if (next.type == "SOFTMAX" && next.options.real("beta") > 0)
      part = {part.size, Kind::Softmax, next.options.real("beta")};
    if (next.type == "LOGISTIC") part.kind = Kind::Sigmoid;
  }
}

void Pooling::operator()(const Course& course, std::span<float> row) const {
  if (course.rows() == 1) return void(std::ranges::copy(course.values, row.begin()));
  const std::vector<float> means =
      peak_ ? course.smoothed(parts_.front().kind == Kind::Sigmoid) : std::vector<float>(1);
  const Eigen::Map<const Eigen::ArrayXXf> all(course.values.data(), course.width, course.rows());
  const auto chosen =
      all.middleCols(std::ranges::max_element(means) - means.begin(), course.rows() - std::ssize(means) + 1);
  int64_t start = 0;
  for (const Part& part : parts_) {
    const Eigen::ArrayXXd values = chosen.middleRows(start, part.size).cast<double>() * part.beta;
    Eigen::ArrayXd mean = values.rowwise().mean();
    constexpr double kTiny = 1e-300;
    if (part.kind == Kind::Softmax) {
      const Eigen::ArrayXXd odds = (values.rowwise() - values.colwise().maxCoeff()).exp();
      mean = ((odds.rowwise() / odds.colwise().sum()).rowwise().mean() + kTiny).log();
    } else if (part.kind == Kind::Sigmoid) {
      mean = ((1 + (-values).exp()).inverse().rowwise().mean() + kTiny).log() -
             ((1 + values.exp()).inverse().rowwise().mean() + kTiny).log();
    }
    Eigen::Map<Eigen::ArrayXf>(row.data() + start, part.size) = (mean / part.beta).cast<float>();
    start += part.size;
  }
}

}  // namespace hone
