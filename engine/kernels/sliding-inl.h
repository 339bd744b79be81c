// What the kernels of 3x3 depthwise windows share. Compiled once for each instruction set.
#if defined(HONE_KERNELS_SLIDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HONE_KERNELS_SLIDING_INL_H
#undef HONE_KERNELS_SLIDING_INL_H
#else
#define HONE_KERNELS_SLIDING_INL_H
#endif

#include <optional>

#include "engine/kernels/channels.h"
#include "engine/kernels/share.h"
#include "engine/kernels/vectors-inl.h"
#include "engine/kernels/window.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {

HWY_INLINE bool within(int x, int width) { return static_cast<unsigned>(x) < static_cast<unsigned>(width); }

/// A block is walked channel by channel, in which the processor sees no order. So each step also asks for the next
/// piece of the memory that is soon to come.
class Fetcher {
 public:
  Fetcher(const float* start, int64_t ahead) : next_(reinterpret_cast<uintptr_t>(start) + ahead * sizeof(float)) {}

  template <class D>
  HWY_INLINE void step(D, int vectors = 1) {
    for (int floats = 0; floats < vectors * kLanes<D>; floats += kLine)
      __builtin_prefetch(reinterpret_cast<const float*>(next_) + floats, 0, 2);
    next_ += vectors * kLanes<D> * sizeof(float);
  }

 private:
  uintptr_t next_;
};

/// Calls `visit(rows, columns, channel)` for blocks of so many rows, which share one fetch of the weights.
template <class D, class Visit>
HWY_INLINE void each_block(const Share& rows, int band, int width, const Share& channels, Visit visit) {
  constexpr int kWidest = 32;
  const int spans = (width - 1) / kWidest + 1;
  for (Share some = rows; some.begin < rows.end; some.begin = some.end) {
    some.end = std::min(some.begin + band, rows.end);
    for (int span = 0; span < spans; ++span) {
      const Share columns(width, span, spans);
      for (int64_t channel = channels.begin; channel < channels.end; channel += kLanes<D>)
        visit(some, columns, channel);
    }
  }
}

/// Loads one vector of channels, through a ChannelMap if `kMapped`.
template <class D, bool kMapped>
class InputReader {
 public:
  using V = hn::Vec<D>;

  HWY_INLINE InputReader(const std::optional<ChannelMap>& map, int64_t channel) {
    if constexpr (kMapped) {
      scale_ = hn::LoadU(D(), map->scale + channel), offset_ = hn::LoadU(D(), map->offset + channel);
      low_ = hn::Set(D(), map->bounds.low), high_ = hn::Set(D(), map->bounds.high);
      step_ = map->step, inverse_step_ = 1 / step_, rounds_ = step_ != 0;
    }
  }

  HWY_INLINE V operator()(const float* from) const {
    const D d;
    const V stored = hn::LoadU(d, from);
    if constexpr (!kMapped) return stored;
    const V value = clamped(hn::MulAdd(stored, scale_, offset_), low_, high_);
    return rounds_ ? hn::Mul(hn::Set(d, step_), hn::Round(hn::Mul(value, hn::Set(d, inverse_step_)))) : value;
  }

 private:
  V scale_ = hn::Zero(D()), offset_ = scale_, low_ = scale_, high_ = scale_;
  float step_ = 0, inverse_step_ = 0;
  bool rounds_ = false;
};

/// One vector of a filter's channels, which slides over an image with its weights in registers.
template <class D, int kStride>
struct Slider {
  using V = hn::Vec<D>;

  /// Rows of the output that are made at once, and so share their loads.
  static constexpr int kMostRows = !kManyRegisters ? 1 : kStride == 1 ? 4 : 2;

  const Window& window;
  const int64_t channels;
  V taps[3][3];
  V start;    ///< Of every sum.
  V outside;  ///< What stands around the image.

  HWY_INLINE Slider(const Window& window, int64_t channels, const float* weights, V start, V outside)
      : window(window), channels(channels), start(start), outside(outside) {
    HONE_UNROLL for (int tap = 0; tap < 9; ++tap) taps[tap / 3][tap % 3] = hn::LoadU(D(), weights + tap * channels);
  }

  /// Calls `read(at)` for the inputs, and `write(sum, at)` for the outputs. Each `at` is the offset of a pixel.
  template <int kRows = kMostRows, class Read, class Write>
  HWY_INLINE void slide(Share ys, const Share& xs, Read read, Write write) const {
    for (; ys.size() >= kRows; ys.begin += kRows) slide_rows<kRows>(static_cast<int>(ys.begin), xs, read, write);
    if constexpr (kRows > 1) slide<kRows / 2>(ys, xs, read, write);
  }

 private:
  template <int kRows, class Read, class Write>
  HWY_INLINE void slide_rows(int y, const Share& xs, Read read, Write write) const {
    constexpr int kInputRows = (kRows - 1) * kStride + 3;
    const int top = y * kStride - window.y.padding, width = window.x.input;
    const int64_t input_row = channels * width, output_row = channels * window.x.output;
    // A window's centre is on the image, so only the first and the last row can be off it.
    const bool no_top = top < 0;
    const bool no_bottom = top + kInputRows > window.y.input;
    V sums[3][kRows];  // By the column of the filter that each takes next.
    // Each column of the input meets the columns of the filter from `kFirst` to `kLast`.
    const auto meet = [&]<int kFirst, int kLast, int kStep = 1>(int x) HWY_ATTR __attribute__((always_inline)) {
      const int64_t at = top * input_row + x * channels;
      const auto rows = [&](auto cell_at) HWY_ATTR __attribute__((always_inline)) {
        HONE_UNROLL for (int row = 0; row < kInputRows; ++row) {
          const bool off = (row == 0 && no_top) || (row == kInputRows - 1 && no_bottom);
          const V cell = off ? outside : cell_at(at + row * input_row);
          HONE_UNROLL for (int tap = 0; tap < 3; ++tap) {
            const int output = (row - tap) / kStride;
            if (row < tap || (row - tap) % kStride != 0 || output >= kRows) continue;
            HONE_UNROLL for (int column = kFirst; column <= kLast; column += kStep) {
              V& sum = sums[column][output];
              sum = hn::MulAdd(cell, taps[tap][column], column == 0 && tap == 0 ? start : sum);
            }
          }
        }
      };
      if (HWY_LIKELY(within(x, width))) return rows(read);
      rows([&](int64_t) HWY_ATTR { return outside; });
    };
    const auto pass_on = [&](int column) HWY_ATTR {
      HONE_UNROLL for (int row = 0; row < kRows; ++row) sums[column + 1][row] = sums[column][row];
    };
    int x = static_cast<int>(xs.begin) * kStride - window.x.padding;
    meet.template operator()<0, 0>(x++), pass_on(0);
    if constexpr (kStride == 1) meet.template operator()<0, 1>(x++), pass_on(1), pass_on(0);
    int64_t to = y * output_row + xs.begin * channels;
    for (int64_t left = xs.size(); left > 0; --left, to += channels) {
      if constexpr (kStride == 2) meet.template operator()<1, 1>(x++), pass_on(1);
      meet.template operator()<0, 2, kStride>(x++);
      HONE_UNROLL for (int row = 0; row < kRows; ++row) write(sums[2][row], to + row * output_row);
      if constexpr (kStride == 1) pass_on(1);
      pass_on(0);
    }
  }
};

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
