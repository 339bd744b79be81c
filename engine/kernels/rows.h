// Passes over arrays and the rows of matrices.
#pragma once

#include <cstdint>

#include "engine/kernels/bounds.h"

namespace hone {

/// `to` may be `from`. Not-a-number stays.
void clamp(const float* from, float* to, int64_t count, Bounds bounds);

/// to = scale x the whole number nearest to from / step.
void round_to_steps(const float* from, float step, float scale, float* to, int64_t count);

/// Zeroes the gradient of every value that lies on or outside the bounds, unless those are open.
void mask_gradient(float* gradient, const float* values, int64_t count, Bounds bounds);

/// mask_gradient() of a matrix, while adding its rows to `sums`, unless that is null: the gradient of a bias.
void mask_and_sum_rows(float* gradient, const float* values, int64_t rows, int columns, Bounds bounds, float* sums);

/// to = one + other, clamped.
void add_values(const float* one, const float* other, float* to, int64_t count, Bounds bounds);

/// to = scale x from, plus what `to` held if `accumulate`.
void scale_into(const float* from, float scale, float* to, int64_t count, bool accumulate);

/// to[column x to_stride + row] = from[row x from_stride + column].
void transpose(const float* from, int64_t from_stride, int rows, int columns, float* to, int64_t to_stride);

/// `to` = softmax(scale x `from`). Returns the logarithm of the sum of exp(scale x `from`).
float softmax(const float* from, float scale, float* to, int count);

double sum_of_squares(const float* values, int64_t count);

}  // namespace hone
