#include "engine/setup/look_alikes.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>

#include "engine/data/split.h"
#include "engine/train/columns.h"

namespace hone {
namespace {

/// A column of length 1 for each sample.
Eigen::MatrixXf directions_of(const Features& features, std::span<const int> samples) {
  Eigen::MatrixXf columns(features.width, samples.size());
  for (Eigen::Index column = 0; column < columns.cols(); ++column)
    columns.col(column) =
        Eigen::Map<const Eigen::VectorXf>(features.of(samples[column]).data(), features.width).normalized();
  return columns;
}

/// The cosine above which two samples look alike. It is fixed, so that further samples change no pair. Only for a
/// model whose features are much the same for everything does it rise, and then in large steps.
float least_likeness(const Features& features, const Examples& examples, bool knows_classes) {
  constexpr size_t kMostSamples = 128;
  const std::vector<int> samples = some_of(examples.indices, kMostSamples);
  const Eigen::MatrixXf directions = directions_of(features, samples);
  const Eigen::MatrixXf cosines = column_products(directions, directions);
  const std::span<const int> classes = examples.classes();
  std::vector<float> distances;
  for (int one = 0; one < std::ssize(samples); ++one) {
    for (int other = 0; other < one; ++other) {
      const bool typical = classes.empty() || (classes[samples[one]] == classes[samples[other]]) == knows_classes;
      if (typical && std::isfinite(cosines(one, other))) distances.push_back(1 - cosines(one, other));
    }
  }
  std::ranges::sort(distances);
  const float typical = distances.empty() ? 1 : distances[distances.size() / 2];
  float distance = 0.1F;
  while (distance > typical / 2 && distance > 1e-5F) distance /= 10;
  return distance > typical / 2 ? INFINITY : 1 - distance;
}

}  // namespace

std::vector<std::pair<int, int>> find_look_alikes(const Features& features, const Examples& examples,
                                                  bool knows_classes) {
  // A sample is compared with at least so many on each side, in the data's order. That keeps the cost linear.
  constexpr size_t kBlock = 512;
  const float least = least_likeness(features, examples, knows_classes);
  std::map<int, std::vector<int>> members;
  for (const int sample : examples.indices)
    members[examples.classes().empty() ? 0 : examples.classes()[sample]].push_back(sample);
  std::vector<std::pair<int, int>> pairs;
  for (const auto& [number, own] : members) {
    for (size_t first = 0; first < own.size(); first += kBlock) {
      const std::span<const int> near = std::span(own).subspan(first, std::min(2 * kBlock, own.size() - first));
      const Eigen::MatrixXf directions = directions_of(features, near);
      const Eigen::MatrixXf cosines =
          column_products(directions, directions.leftCols(std::min(kBlock, near.size())));
      for (Eigen::Index one = 0; one < cosines.cols(); ++one) {
        for (Eigen::Index other = one + 1; other < cosines.rows(); ++other) {
          if (cosines(other, one) > least) pairs.emplace_back(near[one], near[other]);
        }
      }
    }
  }
  return pairs;
}

}  // namespace hone
