#include "engine/backends/opencl/sweeps.h"

#include <numeric>

namespace hone::opencl {
namespace {

Reach forward_reach(const WindowAxis& axis, int tap_stride) {
  return {.count = axis.output,
          .target_size = axis.output,
          .target_step = 1,
          .source_size = axis.input,
          .source_first = -axis.padding,
          .source_step = axis.stride,
          .taps = axis.taps,
          .shift = axis.dilation,
          .tap_step = tap_stride};
}

Reach backward_reach(const WindowAxis& axis, int tap_stride, int phase) {
  const auto distance = [&](int tap) { return phase + axis.padding - tap * axis.dilation; };
  const int period = axis.stride / std::gcd(axis.stride, axis.dilation);
  int first = 0;
  while (first < axis.taps && distance(first) % axis.stride != 0) ++first;
  return {.count = (axis.input - 1 - phase) / axis.stride + 1,
          .target_size = axis.input,
          .target_first = phase,
          .target_step = axis.stride,
          .source_size = axis.output,
          .source_first = distance(first) / axis.stride,
          .source_step = 1,
          .taps = (axis.taps - first + period - 1) / period,
          .shift = -period * axis.dilation / axis.stride,
          .tap_first = first * tap_stride,
          .tap_step = period * tap_stride};
}

}  // namespace

Sweep forward_sweep(const Window& window, const FilterLayout& filter) {
  return {.y = forward_reach(window.y, window.x.taps * filter.tap_stride),
          .x = forward_reach(window.x, filter.tap_stride),
          .images = 1,
          .groups = filter.groups,
          .sources = filter.inputs,
          .targets = filter.outputs,
          .filter_source = filter.input_stride,
          .filter_target = filter.output_stride,
          .filter_group = filter.outputs * filter.output_stride};
}

std::vector<Sweep> backward_sweeps(const Window& window, const FilterLayout& filter) {
  Sweep sweep = forward_sweep(window, filter);
  std::swap(sweep.sources, sweep.targets);
  std::swap(sweep.filter_source, sweep.filter_target);
  std::vector<Sweep> sweeps;
  for (int y = 0; y < std::min(window.y.stride, window.y.input); ++y) {
    for (int x = 0; x < std::min(window.x.stride, window.x.input); ++x) {
      sweep.y = backward_reach(window.y, window.x.taps * filter.tap_stride, y);
      sweep.x = backward_reach(window.x, filter.tap_stride, x);
      sweeps.push_back(sweep);
    }
  }
  return sweeps;
}

}  // namespace hone::opencl
