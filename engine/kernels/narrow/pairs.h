// Into words of two bfloat16 values, and out of their sums.
#pragma once

#include "engine/kernels/convolution.h"

namespace hone {

/// A word takes its two values from far apart, which needs no shuffle. Any order of the depth serves a product, if
/// both sides have it.
struct Pairing {
  int rows = 1;
  const float* from = nullptr;
  int64_t from_stride = 0;
  int words = 0;  ///< In a row. Word i has value i, and value i + `distance`.
  int64_t distance = 0;
  int seconds = 0;  ///< How many words have that second value. The others have zero.
  float* to = nullptr;
  int64_t to_stride = 0;
  bool pads = false;  ///< Whether zeros follow a row's words, up to a multiple of kDotUnit.
};

/// Rounds each value to the nearest bfloat16.
void make_pairs(const Pairing& pairing);

/// The rows of `to` start at its `values`, and the columns of its bias at its `bias`.
void write_sums(const float* sums, int64_t sums_stride, int rows, int columns, const Convolution::Result& to,
                int64_t to_stride);

}  // namespace hone
