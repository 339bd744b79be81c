#pragma once

#include <vector>

#include "engine/backends/opencl/records.h"
#include "engine/kernels/window.h"

namespace hone::opencl {

/// Where a filter's values lie, for the convolution that goes the way of its window.
struct FilterLayout {
  int inputs, outputs;  ///< Channels in one group.
  int groups = 1;
  int input_stride, output_stride, tap_stride;
};

/// From the window's input to its output, for one image.
Sweep forward_sweep(const Window& window, const FilterLayout& filter);

/// The opposite way. An input pixel is reached only by the taps of its phase, its place within a stride, so each
/// phase has a sweep of its own and none multiplies zeros.
std::vector<Sweep> backward_sweeps(const Window& window, const FilterLayout& filter);

}  // namespace hone::opencl
