#pragma once

#include <Eigen/Core>

#include "engine/kernels/matrices.h"

namespace hone {

/// The product of each column of `one` with each of `other`. Eigen's own is compiled for the oldest processor, and
/// takes several times as long.
inline Eigen::MatrixXf column_products(const Eigen::MatrixXf& one, const Eigen::MatrixXf& other) {
  const auto as_rows = [](const Eigen::MatrixXf& columns) {
    return Matrix{columns.data(), static_cast<int>(columns.cols()), static_cast<int>(columns.rows())};
  };
  return Eigen::MatrixXf::Map(dot_products(as_rows(other), as_rows(one)).data(), one.cols(), other.cols());
}

}  // namespace hone
