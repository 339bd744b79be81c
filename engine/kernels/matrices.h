#pragma once

#include <cstdint>

#include "engine/kernels/buffer.h"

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

/// For each row of `left`, its products with all rows of `right`. Neither is transposed, or need lie in a Buffer.
Buffer dot_products(Matrix left, Matrix right);

}  // namespace hone
