#include "engine/kernels/matrices.h"

#include <algorithm>

#include "engine/kernels/product.h"
#include "engine/kernels/rows.h"

namespace hone {

void multiply(Matrix left, Matrix right, float* result, bool accumulate, float* scratch, int threads) {
  if (right.transposed) transpose(right.values, right.rows, right.columns, right.rows, scratch, right.columns);
  multiply({.rows = left.rows,
            .columns = right.columns,
            .depth = left.columns,
            .a = left.values,
            .a_rows = {left.transposed ? 1 : left.columns},
            .a_depth = {left.transposed ? left.rows : 1},
            .b = right.transposed ? scratch : right.values,
            .b_depth = {right.columns},
            .c = result,
            .c_rows = {right.columns},
            .write = accumulate ? Write::Add : Write::Replace},
           threads);
}

Buffer dot_products(Matrix left, Matrix right) {
  constexpr int kStretch = 512;
  Buffer result(int64_t{left.rows} * right.rows);
  const Buffer turned(int64_t{std::min(kStretch, right.columns)} * right.rows);
  for (int first = 0; first < left.columns; first += kStretch) {
    const int depth = std::min(kStretch, left.columns - first);
    transpose(right.values + first, right.columns, right.rows, depth, turned.data(), right.rows);
    multiply({.rows = left.rows,
              .columns = right.rows,
              .depth = depth,
              .a = left.values + first,
              .a_rows = {left.columns},
              .a_depth = {1},
              .b = turned.data(),
              .b_depth = {right.rows},
              .c = result.data(),
              .c_rows = {right.rows},
              .write = Write::Add});
  }
  return result;
}

}  // namespace hone
