#include "engine/jobs/examine/projection.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "engine/model/random.h"

namespace hone {
namespace {

/// The columns along their first principal axes, by subspace iteration.
Eigen::MatrixXf principal_components(const Eigen::MatrixXf& columns, Random& random) {
  constexpr Eigen::Index kComponents = 32;
  constexpr int kRounds = 5;
  Eigen::MatrixXf axes = Eigen::MatrixXf::NullaryExpr(columns.rows(), kComponents, [&] { return random.normal(); });
  for (int round = 0; round < kRounds; ++round) {
    axes = columns * (columns.transpose() * axes);
    for (Eigen::Index axis = 0; axis < kComponents; ++axis) {
      const float before = axes.col(axis).norm();
      for (Eigen::Index other = 0; other < axis; ++other)
        axes.col(axis) -= axes.col(other).dot(axes.col(axis)) * axes.col(other);
      // What is left of an axis that the data does not have is only rounding.
      const float left = axes.col(axis).norm();
      axes.col(axis) *= left > 1e-4F * before ? 1 / left : 0;
    }
  }
  return axes.transpose() * columns;
}

std::vector<std::pair<int, int>> nearest_pairs(const Eigen::MatrixXf& points) {
  const Eigen::Index neighbours = std::min<Eigen::Index>(12, points.cols() / 3 + 1);
  std::vector<std::pair<int, int>> pairs;
  std::vector<int> order(points.cols());
  for (int one = 0; one < points.cols(); ++one) {
    Eigen::VectorXf far = (points.colwise() - points.col(one)).colwise().squaredNorm();
    far[one] = INFINITY;
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + neighbours, order.end(),
                      [&](int a, int b) { return far[a] < far[b]; });
    for (Eigen::Index place = 0; place < neighbours; ++place) pairs.emplace_back(one, order[place]);
  }
  return pairs;
}

}  // namespace

std::vector<std::array<float, 2>> project_to_plane(std::span<const float> rows, int width,
                                                   const Progress& progress) {
  constexpr int kEpochs = 200, kPushes = 3;
  constexpr float kStartSize = 10, kLongestMove = 4;
  const auto count = static_cast<int>(rows.size() / width);
  const Eigen::Map<const Eigen::ArrayXXf> given(rows.data(), width, count);
  Eigen::MatrixXf columns = given.isFinite().select(given, 0);
  columns /= std::max(columns.cwiseAbs().maxCoeff(), 1e-30F);
  columns.colwise() -= Eigen::VectorXf(columns.rowwise().mean());
  Random random(0);
  const Eigen::MatrixXf components = principal_components(columns, random);
  const std::vector<std::pair<int, int>> pairs = nearest_pairs(components);
  Eigen::Array2Xf places = components.topRows<2>();
  places *= kStartSize / std::max(places.abs().maxCoeff(), 1e-30F);
  places += Eigen::Array2Xf::NullaryExpr(2, count, [&] { return 0.01F * random.normal(); });
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    if (progress) progress("Laying out the map", epoch, kEpochs);
    const float rate = 0.5F * (1 - static_cast<float>(epoch) / kEpochs);
    for (const auto& [one, neighbour] : pairs) {
      const Eigen::Array2f apart = places.col(one) - places.col(neighbour);
      const Eigen::Array2f pull = rate * 2 / (1 + apart.square().sum()) * apart;
      places.col(one) -= pull;
      places.col(neighbour) += pull;
      for (int push = 0; push < kPushes; ++push) {
        const Eigen::Array2f away = places.col(one) - places.col(random.integer(0, count - 1));
        const float square = away.square().sum();
        places.col(one) +=
            rate * (2 / ((1e-3F + square) * (1 + square)) * away).min(kLongestMove).max(-kLongestMove);
      }
    }
  }
  places.colwise() -= Eigen::Array2f(places.rowwise().minCoeff());
  places.colwise() /= Eigen::Array2f(places.rowwise().maxCoeff().max(1e-30F));
  std::vector<std::array<float, 2>> result;
  for (const auto& place : places.colwise()) result.push_back({place[0], place[1]});
  return result;
}

}  // namespace hone
