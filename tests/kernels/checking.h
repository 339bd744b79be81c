#pragma once

#include <Eigen/Core>
#include <cstdio>
#include <random>

#include "engine/kernels/buffer.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/packed_convolution.h"

namespace hone::checking {

using Exact = Eigen::ArrayXd;

inline std::mt19937 generator;
inline int passed = 0;
inline int failed = 0;

inline int pick(int low, int high) { return low + static_cast<int>(generator() % (high - low + 1)); }

/// In steps of a power of two, so that a long sum which happens to cancel is not all rounding.
inline Buffer noise(int64_t size) {
  Buffer values(size);
  for (float& value : values.span()) value = static_cast<float>(pick(-1000, 1000)) / 1024;
  return values;
}

inline Exact exact(const Buffer& values) {
  return Eigen::Map<Eigen::ArrayXf>(values.data(), std::ssize(values.span())).cast<double>();
}

inline void expect(bool condition, const char* what) {
  ++(condition ? passed : failed);
  if (!condition) std::printf("FAIL %s on %s\n", what, current_instruction_set().c_str());
}

/// Also fails if anything was written past the end.
inline void expect_near(const Buffer& found, const Exact& wanted, const char* what) {
  const bool contained = Eigen::Map<Eigen::ArrayXf>(found.data() + found.size(), kLine).isZero(0);
  expect(contained && (exact(found) - wanted).matrix().norm() <= 1e-5 * (1e-3 + wanted.matrix().norm()), what);
}

inline WindowAxis any_axis() {
  WindowAxis axis{pick(1, 18), 1, pick(1, 4), pick(1, 2), pick(1, 2)};
  axis.padding = pick(0, (axis.taps - 1) * axis.dilation);
  axis.output = (axis.input + axis.stride - 1) / axis.stride;
  return axis;
}

inline WindowAxis three_taps(int stride, int longest) {
  WindowAxis axis{pick(3, longest), 1, 3, stride, 1, pick(0, 1)};
  axis.output = (axis.input + axis.padding + pick(0, 1) - 3) / stride + 1;
  return axis;
}

inline LayerShape any_layer() {
  // Some have enough pixels for several bands.
  const int rows = pick(0, 3) ? pick(1, 150) : pick(700, 1400);
  const Window window = pick(0, 2) == 0 ? Window{.x = {rows, rows}} : Window{any_axis(), any_axis()};
  return {window, pick(0, 1) ? pick(1, 9) : pick(10, window.pointwise() ? 300 : 40),
          pick(1, window.pointwise() ? 150 : 70), pick(0, 1) ? 1 : 16};
}

/// Calls `visit(input pixel, output pixel, tap)` for each cell of each window.
template <class Visit>
void each_cell(const Window& window, int samples, Visit visit) {
  for (int output = 0; output < samples * window.output_pixels(); ++output) {
    for (int tap = 0; tap < window.taps(); ++tap) {
      const int y = output / window.x.output % window.y.output * window.y.stride +
                    tap / window.x.taps * window.y.dilation - window.y.padding;
      const int x =
          output % window.x.output * window.x.stride + tap % window.x.taps * window.x.dilation - window.x.padding;
      if (y < 0 || y >= window.y.input || x < 0 || x >= window.x.input) continue;
      visit((output / window.output_pixels() * window.y.input + y) * window.x.input + x, output, tap);
    }
  }
}

void check_convolutions();
void check_integers();

}  // namespace hone::checking
