// Windows that keep their channels apart. Weights are [tap, channel].
#pragma once

#include <span>

#include "engine/kernels/convolution.h"

namespace hone {

/// Each output pixel gets the sum over its taps of input x weight, given forward regions.
void depthwise(std::span<const Region> regions, int channels, const float* input, const float* weights,
               const Convolution::Result& output, Convolution::Load load);

/// Both gradients in one pass over the input, given backward regions. Either may be null. It adds to that of the
/// weights.
void depthwise_gradients(std::span<const Region> regions, int channels, const float* input,
                         const float* output_gradient, const float* weights,
                         const Convolution::Result& input_gradient, float* weights_gradient,
                         Convolution::Load load);

}  // namespace hone
