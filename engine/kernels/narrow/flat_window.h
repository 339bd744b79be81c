#pragma once

#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/kernels/narrow/dots.h"
#include "engine/kernels/window.h"

namespace hone {

/// The layout of a padded copy of an image, in which the windows of successive outputs lie at one stride, also from
/// row to row. That makes the copy the A of a Dots. Its rows are dealt to as many planes as the stride from row to
/// row. The product has a few rows too many after each row of outputs, and those are dropped.
class FlatWindow {
 public:
  explicit FlatWindow(const Window& window);

  /// Whether the padding is small enough to be stored.
  static bool fits(const Window& window);

  /// Pixels in the copy, with those that a kernel may read past the last window.
  int64_t pixels() const { return planes_ * plane_rows_ * width_ + (2 * kDotUnit + 1) * int64_t{step()}; }
  /// Where a row of the image starts.
  int64_t place_of_row(int y) const { return place(y + window_.y.padding) + window_.x.padding; }
  /// Pixels from one window to the next.
  int step() const { return window_.x.stride; }
  /// Rows of the product: for each row of outputs, and in all.
  int pitch() const { return static_cast<int>(width_ / step()); }
  int rows() const { return (window_.y.output - 1) * pitch() + window_.x.output; }

  /// The taps that lie side by side, and so make one run.
  int run_taps() const { return window_.x.dilation == 1 ? window_.x.taps : 1; }
  int run_count() const { return window_.taps() / run_taps(); }
  /// Where each run starts in a window, if a pixel has so many units.
  std::vector<int64_t> runs(int64_t pixel_size) const;

  /// Calls `visit(row, output pixel, count)` for each stretch of outputs among these rows of the product.
  template <class Visit>
  void each_stretch(int first, int count, Visit visit) const {
    for (int y = first / pitch(); y * pitch() < first + count; ++y) {
      const int begin = std::max(first, y * pitch()), end = std::min(first + count, y * pitch() + window_.x.output);
      if (begin < end) visit(begin, y * window_.x.output + begin - y * pitch(), end - begin);
    }
  }

 private:
  int64_t place(int64_t padded_y) const { return (padded_y % planes_ * plane_rows_ + padded_y / planes_) * width_; }

  Window window_;
  int64_t planes_;
  int64_t plane_rows_;
  int64_t width_;
};

/// The sums that in_blocks() holds at once. They stay in the first-level cache.
inline constexpr int kBlockSums = 4096;

/// Multiplies a block at a time, and calls `use(block, first row, first column)` with each. `whole.sums` has room
/// for kBlockSums.
template <class Use>
void in_blocks(const DotKernel& kernel, const Dots& whole, Use use) {
  const int width = static_cast<int>(std::min<int64_t>(round_up(whole.columns, kDotUnit), 4 * kDotPanel));
  const int height = kBlockSums / width / kDotPanel * kDotPanel;
  for (int row = 0; row < whole.rows; row += height) {
    for (int column = 0; column < whole.columns; column += width) {
      Dots block = whole;
      block.rows = std::min(height, whole.rows - row);
      block.columns = std::min(width, whole.columns - column);
      block.a += row * whole.a_stride;
      block.b += column / kDotPanel * whole.b_panel;
      block.sums_stride = width;
      kernel.multiply(block);
      use(block, row, column);
    }
  }
}

}  // namespace hone
