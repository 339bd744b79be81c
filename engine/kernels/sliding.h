// Depthwise windows of 3x3, which slide along a row with their weights in registers, and load each input once for
// each row of taps. The layouts and the arguments are those of depthwise.h.
#pragma once

#include "engine/kernels/convolution.h"

namespace hone {

/// Whether the window is 3x3, has the same stride of 1 or 2 both ways, and always has its centre on the image.
bool can_slide(const Window& window);

void slide(const Window& window, int channels, const float* input, const float* weights,
           const Convolution::Result& output, Convolution::Load load);

/// The output's gradient is already masked. The gradients of the filter and the bias are added to.
void slide_back(const Window& window, int channels, const Convolution::Backward& pass, Convolution::Load load);

}  // namespace hone
