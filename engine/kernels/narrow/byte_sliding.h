// A window of sliding.h from bytes to bytes, with nothing in memory between them.
#pragma once

#include "engine/kernels/narrow/integers.h"
#include "engine/kernels/window.h"

namespace hone {

bool can_slide_bytes(const Rescaling& rescaling);

/// For one image, whose ends are both in bytes. The weights are whole numbers of at most 255.
void slide_bytes(const Window& window, const Quantized& input, const float* weights, const Rescaling& rescaling,
                 const Quantized& output, int64_t image);

}  // namespace hone
