#include "engine/kernels/matrices.h"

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

}  // namespace hone
