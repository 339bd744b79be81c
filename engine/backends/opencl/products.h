// The host's side of product.cl, and the products that CLBlast takes.
#pragma once

#include "engine/backends/opencl/queue.h"

namespace hone::opencl {

/// How work-groups share out a product. It changes the time, and no bit of the result.
struct Tiling {
  int threads;
  int rows, vector;  ///< The results that one work-item holds.
};

/// The first suits every device.
inline constexpr std::array<Tiling, kTilings> kTilingChoices{{{64, 4, 4}, {64, 4, 8}, {128, 8, 4}, {128, 8, 8}}};

/// The fastest that the device's limits allow. It is timed once for each device and driver.
Tiling choose_tiling(Queue& queue);

struct Convolving {
  View source, filter, bias, target;
  Finish how;
};

void convolve(Queue& queue, const Tiling& tiling, const Sweep& sweep, const Convolving& operands);

/// The gradient of a sweep's filter, from its source and the gradient of its target.
void correlate(Queue& queue, const Tiling& tiling, const Sweep& sweep, const View& source, const View& errors,
               const View& gradient, bool adds);

}  // namespace hone::opencl
