// Windows that keep their channels apart: depthwise convolution and pools. Weights are [tap, channel].
#pragma once

#include <span>

#include "engine/kernels/convolution.h"

namespace hone {

/// Each target pixel gets the sum over its taps of source x weight. With forward regions this is the convolution,
/// and with backward regions its input's gradient.
void depthwise(std::span<const Region> regions, int channels, const float* source, const float* weights,
               const Convolution::Result& target, Convolution::Load load);

/// Adds to the weights' gradient, given forward regions.
void depthwise_filter_gradient(std::span<const Region> regions, int channels, const float* input,
                               const float* output_gradient, float* gradient, Convolution::Load load);

}  // namespace hone
