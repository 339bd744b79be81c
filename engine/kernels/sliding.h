// Depthwise windows of 3x3, which slide along a row with their weights in registers, and load each input once for
// each row of taps. The layouts and the arguments are those of depthwise.h.
#pragma once

#include "engine/kernels/channels.h"
#include "engine/kernels/convolution.h"

namespace hone {

/// Whether the window is 3x3, has the same stride of 1 or 2 both ways, and always has its centre on the image.
bool can_slide(const Window& window);

/// With a map, the window takes what that makes of the input.
void slide(const Window& window, int channels, const float* input, const float* weights,
           const Convolution::Result& output, Convolution::Load load, const std::optional<ChannelMap>& map = {});

/// The output's gradient is already masked. The gradients of the filter and the bias are added to. With a map, the
/// input's gradient is gated by what that makes of the input, and has memory of its own.
void slide_back(const Window& window, int channels, const Convolution::Backward& pass, Convolution::Load load,
                const std::optional<ChannelMap>& map = {});

/// Into how many parts threads cut a load.
int sliding_parts(const Window& window, int channels, Convolution::Load load);

}  // namespace hone
