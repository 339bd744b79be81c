#pragma once

#include <cstdint>

namespace hone {

/// A dense row-major matrix, or its transpose.
struct Matrix {
  const float* values;
  int rows;
  int columns;
  bool transposed = false;  ///< `values` holds `columns` rows of `rows` values.

  Matrix operator~() const { return {values, columns, rows, !transposed}; }
};

/// result = left x right, plus what it held if `accumulate`. A transposed `right` needs room for a copy in
/// `scratch`.
void multiply(Matrix left, Matrix right, float* result, bool accumulate, float* scratch = nullptr, int threads = 1);

}  // namespace hone
