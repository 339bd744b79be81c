#include "engine/kernels/narrow/flat_window.h"

namespace hone {
namespace {

int64_t padded_length(const WindowAxis& axis) {
  const int64_t reach = int64_t{axis.output - 1} * axis.stride + int64_t{axis.taps - 1} * axis.dilation + 1;
  return round_up(std::max(reach, int64_t{axis.input} + axis.padding), axis.stride);
}

}  // namespace

FlatWindow::FlatWindow(const Window& window)
    : window_(window),
      planes_(window.y.stride),
      plane_rows_(padded_length(window.y) / planes_),
      width_(padded_length(window.x)) {}

bool FlatWindow::fits(const Window& window) {
  const auto modest = [](const WindowAxis& axis) {
    return padded_length(axis) <= 2 * int64_t{std::max(axis.input, axis.output)} + 8;
  };
  return modest(window.y) && modest(window.x) && padded_length(window.y) * padded_length(window.x) < 1 << 24;
}

std::vector<int64_t> FlatWindow::runs(int64_t pixel_size) const {
  std::vector<int64_t> starts;
  for (int tap = 0; tap < window_.taps(); tap += run_taps()) {
    const int64_t y = tap / window_.x.taps, x = tap % window_.x.taps;
    starts.push_back((place(y * window_.y.dilation) + x * window_.x.dilation) * pixel_size);
  }
  return starts;
}

}  // namespace hone
