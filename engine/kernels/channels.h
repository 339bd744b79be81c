// Passes over values whose last axis is their channels, with coefficients for each channel.
#pragma once

#include <cstdint>

#include "engine/kernels/bounds.h"

namespace hone {

/// `count` values, of which value i takes entry i % period of each array of coefficients or sums. The order of
/// every sum follows from these two numbers alone, and not from the width of the processor's vectors.
struct Periodic {
  int64_t count = 0;
  int period = 1;
};

/// A multiple of the channels that is long enough to fill many vectors.
int period_for(int channels);

/// With d = values - centre, adds d to `sums` and d x d to `squares`.
void sum_moments(Periodic walk, const float* values, const float* centre, float* sums, float* squares);

/// With the same d, adds the gradient to `sums` and gradient x d to `products`.
void sum_products(Periodic walk, const float* values, const float* centre, const float* gradient, float* sums,
                  float* products);

/// value x scale + offset, clamped to the bounds, and rounded to `step` unless that is 0.
struct ChannelMap {
  const float* scale = nullptr;
  const float* offset = nullptr;
  Bounds bounds;
  float step = 0;
};

void map_channels(Periodic walk, const float* values, const ChannelMap& map, float* to);

/// to = first x first_scale + second x second_scale + offset, plus what `to` held if `accumulate`.
void mix_channels(Periodic walk, const float* first, const float* first_scale, const float* second,
                  const float* second_scale, const float* offset, bool accumulate, float* to);

}  // namespace hone
