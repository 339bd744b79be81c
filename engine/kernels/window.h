// The geometry of sliding windows, shared by convolutions and pools.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/kernels/share.h"

namespace hone {

/// Along one axis, output o reads input o x stride + tap x dilation - padding, where that lies inside the input.
struct WindowAxis {
  int input = 1;
  int output = 1;
  int taps = 1;
  int stride = 1;
  int dilation = 1;
  int padding = 0;
};

struct Window {
  WindowAxis y;
  WindowAxis x;

  int taps() const { return y.taps * x.taps; }
  int input_pixels() const { return y.input * x.input; }
  int output_pixels() const { return y.output * x.output; }
  /// Whether each output pixel is made from the input pixel of the same number.
  bool pointwise() const {
    return taps() == 1 && y.stride == 1 && x.stride == 1 && y.input == y.output && x.input == x.output;
  }
};

/// The rows of the input that some rows of the output read.
Share rows_read(const WindowAxis& axis, const Share& rows);
/// The window that makes those rows of the output, given only the rows that they read.
Window strip_of(Window window, const Share& rows);

/// Pixels that all use the same taps: the interior, an edge or a corner. Kernels that go region by region need no
/// padded copy, test no border and multiply no zeros. Target pixel i gathers, for each t, the source pixel at
/// sources[i] + shifts[t]. All three are offsets in floats, and list the pixels of one sample after another.
struct Region {
  int pixels = 0;  ///< In each sample.
  std::vector<int> targets;
  std::vector<int> sources;
  std::vector<int> taps;  ///< Each as y x the window's width + x.
  std::vector<int> shifts;
};

/// What a set of regions is built for: the values in a pixel of the input and of the output, and the most samples.
struct Pixels {
  int input_channels = 1;
  int output_channels = 1;
  int samples = 1;
};

/// Targets are the output's pixels, and sources the input's.
std::vector<Region> forward_regions(const Window& window, const Pixels& pixels);
/// Targets are the input's pixels, and sources the output's. A pixel that no window covers has no taps.
std::vector<Region> backward_regions(const Window& window, const Pixels& pixels);
/// One region for each tap, with all the output pixels that use it as targets.
std::vector<Region> tap_regions(const Window& window, const Pixels& pixels);

}  // namespace hone
