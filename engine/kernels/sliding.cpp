#include "engine/kernels/sliding.h"

#include "engine/kernels/share.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/sliding.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

alignas(64) constexpr float kNoPixel[kLine]{};

/// One vector of channels, along a row of an image. Beyond the image there are zeros.
template <class D>
class Row {
 public:
  HWY_INLINE Row(const float* image, int y, int height, int width, int64_t channels)
      : inside_(image && static_cast<unsigned>(y) < static_cast<unsigned>(height)),
        start_(inside_ ? image + y * channels * width : kNoPixel),
        step_(inside_ ? channels : 0) {}

  HWY_INLINE hn::Vec<D> operator[](int64_t x) const { return hn::LoadU(D(), start_ + x * step_); }

 private:
  bool inside_;
  const float* start_;
  int64_t step_;
};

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

HWY_INLINE bool within(int x, int width) { return static_cast<unsigned>(x) < static_cast<unsigned>(width); }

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

template <class D, int kStride>
HWY_NOINLINE void slide_image(const Window window, const int channels, const float* input, const float* weights,
                              const Convolution::Result output, const Share& rows) {
  const D d;
  using V = hn::Vec<D>;
  const V low = hn::Set(d, output.bounds.low), high = hn::Set(d, output.bounds.high);
  const int band = 1 + 12 / window.x.output;
  Fetcher sources(input, ((rows.begin + band) * kStride + 1) * window.x.input * channels);
  Fetcher targets(output.values, (rows.begin + band) * window.x.output * channels);
  const auto block = [&](const Share ys, const Share xs, int64_t channel) HWY_ATTR {
    V taps[3][3];
    HONE_UNROLL for (int tap = 0; tap < 9; ++tap) taps[tap / 3][tap % 3] =
        hn::LoadU(d, weights + tap * channels + channel);
    const V bias = hn::LoadU(d, output.bias ? output.bias + channel : kNoPixel);
    for (auto y = static_cast<int>(ys.begin); y < ys.end; ++y) {
      const auto row = [&](int tap) HWY_ATTR {
        return Row<D>(input + channel, y * kStride - window.y.padding + tap, window.y.input, window.x.input,
                      channels);
      };
      const Row<D> top = row(0), middle = row(1), bottom = row(2);
      V cells[3];
      const auto load = [&](int x) HWY_ATTR {
        if (HWY_LIKELY(within(x, window.x.input))) {
          cells[0] = top[x], cells[1] = middle[x], cells[2] = bottom[x];
        } else {
          cells[0] = cells[1] = cells[2] = hn::Zero(d);
        }
      };
      const auto add = [&](V sum, int column) HWY_ATTR {
        HONE_UNROLL for (int tap = 0; tap < 3; ++tap) sum = hn::MulAdd(cells[tap], taps[tap][column], sum);
        return sum;
      };
      int x = static_cast<int>(xs.begin) * kStride - window.x.padding;
      load(x);
      V sum = add(bias, 0), next = bias;
      if constexpr (kStride == 1) load(++x), sum = add(sum, 1), next = add(bias, 0);
      float* to = output.values + (int64_t{y} * window.x.output + xs.begin) * channels + channel;
      for (int64_t left = xs.size(); left > 0; --left, to += channels) {
        if constexpr (kStride == 2) load(++x), sum = add(sum, 1);
        load(++x);
        sources.step(d, kStride * kStride), targets.step(d);
        store(clamped(add(sum, 2), low, high), d, to, channels - channel);
        sum = kStride == 1 ? add(next, 1) : add(bias, 0);
        next = add(bias, 0);
      }
    }
  };
  each_block<D>(rows, band, window.x.output, Share(channels, 0, 1), block);
}

/// One vector of channels in the backward pass, which goes along the rows of the input.
template <class D>
struct Returning {
  using V = hn::Vec<D>;

  const Window window;
  const int64_t channels;
  const int64_t count;  ///< Of the channels from this vector on.
  const float* input;
  const float* errors;
  const Convolution::Result target;
  Fetcher fetched_inputs;
  Fetcher fetched_errors;
  V taps[3][3];
  V tap_gradients[3][3];
  V bias_gradient;

  HWY_INLINE Row<D> errors_in(int y) const { return {errors, y, window.y.output, window.x.output, channels}; }
  HWY_INLINE Row<D> inputs_in(int y) const { return {input, y, window.y.input, window.x.input, channels}; }

  HWY_INLINE void write(V gradient, int y, int x) {
    const D d;
    fetched_inputs.step(d);
    if (!target.values) return;
    float* to = target.values + (int64_t{y} * window.x.input + x) * channels;
    if (target.write == Write::Gate) {
      gradient = gated(gradient, hn::LoadU(d, to), hn::Set(d, target.bounds.low), hn::Set(d, target.bounds.high));
    } else if (target.write == Write::Add) {
      gradient = hn::Add(gradient, hn::LoadU(d, to));
    }
    store(gradient, d, to, count);
  }

  /// Each column of errors meets three inputs, and completes the gradient of the first.
  HWY_INLINE void dense_row(int y, int begin, int end) {
    const V zero = hn::Zero(D());
    const Row<D> rows[3]{errors_in(y + window.y.padding), errors_in(y + window.y.padding - 1),
                         errors_in(y + window.y.padding - 2)};
    const Row<D> inputs = inputs_in(y);
    V values[3]{zero, zero, zero};
    V sums[3]{zero, zero, zero};
    for (int x = begin - 2; x < end; ++x) {
      values[0] = values[1], values[1] = values[2], values[2] = x + 2 < end ? inputs[x + 2] : zero;
      sums[0] = sums[1], sums[1] = sums[2], sums[2] = zero;
      if (HWY_LIKELY(within(x + window.x.padding, window.x.output))) {
        HONE_UNROLL for (int row = 0; row < 3; ++row) {
          const V error = rows[row][x + window.x.padding];
          if (row == 1 && within(x + 1 - begin, end - begin)) bias_gradient = hn::Add(bias_gradient, error);
          HONE_UNROLL for (int column = 0; column < 3; ++column) {
            sums[column] = hn::MulAdd(error, taps[row][column], sums[column]);
            tap_gradients[row][column] = hn::MulAdd(error, values[column], tap_gradients[row][column]);
          }
        }
      }
      if (x >= begin) fetched_errors.step(D()), write(sums[0], y, x);
    }
  }

  /// At a stride of 2, a row or a column meets either the middle tap, or both outer ones.
  template <bool kMiddle>
  HWY_INLINE void strided_row(int y, int begin, int end) {
    const V zero = hn::Zero(D());
    const int first = (y + window.y.padding) / 2;
    const Row<D> rows[2]{errors_in(first), errors_in(first - 1)};
    const Row<D> inputs = inputs_in(y);
    const auto meet = [&](V sum, V value, int at, int column) HWY_ATTR {
      if (HWY_UNLIKELY(!within(at, window.x.output))) return sum;
      HONE_UNROLL for (int index = 0; index < (kMiddle ? 1 : 2); ++index) {
        const int row = kMiddle ? 1 : 2 * index;
        const V error = rows[index][at];
        if (kMiddle && column == 1) bias_gradient = hn::Add(bias_gradient, error);
        sum = hn::MulAdd(error, taps[row][column], sum);
        tap_gradients[row][column] = hn::MulAdd(error, value, tap_gradients[row][column]);
      }
      return sum;
    };
    for (int at = (begin + window.x.padding) / 2, x = 2 * at - window.x.padding; x < end; ++at, x += 2) {
      if (kMiddle) fetched_errors.step(D());
      if (x >= begin) write(meet(meet(zero, inputs[x], at, 0), inputs[x], at - 1, 2), y, x);
      if (x + 1 < end) write(meet(zero, inputs[x + 1], at, 1), y, x + 1);
    }
  }
};

template <class D, int kStride>
HWY_NOINLINE void slide_image_back(const Window window, const int channels, const Convolution::Backward& pass,
                                   const Share& range) {
  const D d;
  const int band = 1 + 26 / window.x.input;
  Fetcher inputs(pass.input ? pass.input : pass.input_gradient.values, int64_t{band} * window.x.input * channels);
  Fetcher errors(pass.output_gradient, int64_t{band + 1} * window.x.output * channels);
  const auto block = [&](const Share ys, const Share xs, int64_t channel) HWY_ATTR {
    Convolution::Result target = pass.input_gradient;
    if (target.values) target.values += channel;
    Returning<D> sums{window,
                      channels,
                      channels - channel,
                      pass.filter_gradient.values ? pass.input + channel : nullptr,
                      pass.output_gradient + channel,
                      target,
                      inputs,
                      errors};
    HONE_UNROLL for (int tap = 0; tap < 9; ++tap) sums.taps[tap / 3][tap % 3] =
        hn::LoadU(d, pass.filter + tap * channels + channel);
    // On Arm, a vector that is left out of the braces is not zero.
    HONE_UNROLL for (int tap = 0; tap < 9; ++tap) sums.tap_gradients[tap / 3][tap % 3] = hn::Zero(d);
    sums.bias_gradient = hn::Zero(d);
    const auto begin = static_cast<int>(xs.begin), end = static_cast<int>(xs.end);
    for (auto y = static_cast<int>(ys.begin); y < ys.end; ++y) {
      if constexpr (kStride == 1) {
        sums.dense_row(y, begin, end);
      } else if ((y + window.y.padding) % 2 == 1) {
        sums.template strided_row<true>(y, begin, end);
      } else {
        sums.template strided_row<false>(y, begin, end);
      }
    }
    inputs = sums.fetched_inputs, errors = sums.fetched_errors;
    const auto add = [&](hn::Vec<D> term, float* all, int64_t at) HWY_ATTR {
      if (all) store(hn::Add(term, hn::LoadU(d, all + at)), d, all + at, sums.count);
    };
    HONE_UNROLL for (int tap = 0; tap < 9; ++tap)
        add(sums.tap_gradients[tap / 3][tap % 3], pass.filter_gradient.values, tap * channels + channel);
    add(sums.bias_gradient, pass.bias_gradient, channel);
  };
  each_block<D>(Share(window.y.input, 0, 1), band, window.x.input, range, block);
}

}  // namespace

void SlideImage(const Window& window, int channels, const float* input, const float* weights,
                const Convolution::Result& output, const Share& rows) {
  constexpr decltype(&slide_image<Full, 1>) kWays[2][2]{{slide_image<Full, 1>, slide_image<Narrow, 1>},
                                                        {slide_image<Full, 2>, slide_image<Narrow, 2>}};
  kWays[window.x.stride != 1][channels <= kLanes<Narrow>](window, channels, input, weights, output, rows);
}

void SlideImageBack(const Window& window, int channels, const Convolution::Backward& pass, const Share& range) {
  constexpr decltype(&slide_image_back<Full, 1>) kWays[2][2]{
      {slide_image_back<Full, 1>, slide_image_back<Narrow, 1>},
      {slide_image_back<Full, 2>, slide_image_back<Narrow, 2>}};
  kWays[window.x.stride != 1][channels <= kLanes<Narrow>](window, channels, pass, range);
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(SlideImage);
HWY_EXPORT(SlideImageBack);

namespace {

int sliding_parts(const Window& window, int channels, Convolution::Load load) {
  return parts_for(load.threads, int64_t{32} * load.samples * window.output_pixels() * channels);
}

}  // namespace

bool can_slide(const Window& window) {
  const auto fits = [&](const WindowAxis& axis) {
    return axis.taps == 3 && axis.dilation == 1 && axis.stride == window.x.stride && axis.stride <= 2 &&
           axis.padding <= 1 && (axis.output - 1) * axis.stride + 1 - axis.padding < axis.input;
  };
  return fits(window.y) && fits(window.x);
}

void slide(const Window& window, int channels, const float* input, const float* weights,
           const Convolution::Result& output, Convolution::Load load) {
  const int parts = sliding_parts(window, channels, load);
  const int64_t height = window.y.output;
  in_parts(parts, [&](int part) {
    const Share all(load.samples * height, part, parts);
    for (int64_t image = all.begin / height; all.size() > 0 && image * height < all.end; ++image) {
      Share rows = all;
      rows.begin = std::max<int64_t>(all.begin - image * height, 0);
      rows.end = std::min(all.end - image * height, height);
      Convolution::Result own = output;
      own.values += image * window.output_pixels() * channels;
      HWY_DYNAMIC_DISPATCH(SlideImage)
      (window, channels, input + image * window.input_pixels() * channels, weights, own, rows);
    }
  });
}

void slide_back(const Window& window, int channels, const Convolution::Backward& pass, Convolution::Load load) {
  const int parts = sliding_parts(window, channels, load);
  // Threads that add to the weights' gradient need channels of their own.
  in_parts(parts, [&](int part) {
    for (int64_t image = 0; image < load.samples; ++image) {
      Convolution::Backward own = pass;
      if (own.input) own.input += image * window.input_pixels() * channels;
      if (own.input_gradient.values) own.input_gradient.values += image * window.input_pixels() * channels;
      own.output_gradient += image * window.output_pixels() * channels;
      HWY_DYNAMIC_DISPATCH(SlideImageBack)(window, channels, own, Share(channels, part, parts, kLine));
    }
  });
}

}  // namespace hone
#endif
