#include "engine/kernels/sliding.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/sliding_back.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/sliding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

alignas(64) constexpr float kNoPixel[kLine]{};

/// One vector of channels, along a row of an image. Beyond the image there are zeros.
template <class D>
class Row {
 public:
  HWY_INLINE Row(const float* image, int y, int height, int width, int64_t channels)
      : inside_(image && within(y, height)),
        start_(inside_ ? image + y * channels * width : kNoPixel),
        step_(inside_ ? channels : 0) {}

  HWY_INLINE const float* at(int64_t x) const { return start_ + x * step_; }
  HWY_INLINE hn::Vec<D> operator[](int64_t x) const { return hn::LoadU(D(), at(x)); }

 private:
  bool inside_;
  const float* start_;
  int64_t step_;
};

/// One vector of channels in the backward pass, which goes along the rows of the input.
template <class D, bool kMapped>
struct Returning {
  using V = hn::Vec<D>;

  const Window window;
  const int64_t channels;
  const int64_t count;  ///< Of the channels from this vector on.
  const float* input;
  const float* errors;
  const Convolution::Result target;
  const InputReader<D, kMapped> read;
  Fetcher fetched_inputs;
  Fetcher fetched_errors;
  Fetcher fetched_targets;
  V taps[3][3];
  V tap_gradients[3][3];
  V bias_gradient;

  HWY_INLINE Row<D> errors_in(int y) const { return {errors, y, window.y.output, window.x.output, channels}; }
  HWY_INLINE Row<D> inputs_in(int y) const { return {input, y, window.y.input, window.x.input, channels}; }

  HWY_INLINE void write(V gradient, V value, int y, int x) {
    const D d;
    fetched_inputs.step(d);
    if (kMapped) fetched_targets.step(d);
    if (!target.values) return;
    float* to = target.values + (int64_t{y} * window.x.input + x) * channels;
    if (target.write == Write::Gate) {
      gradient = gated(gradient, value, hn::Set(d, target.bounds.low), hn::Set(d, target.bounds.high));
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
      values[0] = values[1], values[1] = values[2], values[2] = x + 2 < end ? read(inputs.at(x + 2)) : zero;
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
      if (x >= begin) fetched_errors.step(D()), write(sums[0], values[0], y, x);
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
      if (x >= begin) {
        const V value = read(inputs.at(x));
        write(meet(meet(zero, value, at, 0), value, at - 1, 2), value, y, x);
      }
      if (x + 1 < end) {
        const V value = read(inputs.at(x + 1));
        write(meet(zero, value, at, 1), value, y, x + 1);
      }
    }
  }
};

template <class D, int kStride, bool kMapped>
HWY_NOINLINE void slide_image_back(const Window window, const int channels, const Convolution::Backward& pass,
                                   const Share& range, const std::optional<ChannelMap>& map) {
  const D d;
  const int band = 1 + 26 / window.x.input;
  const bool gates_itself = !kMapped && pass.input_gradient.write == Write::Gate;
  const float* input = gates_itself ? pass.input_gradient.values : pass.input;
  Fetcher inputs(input ? input : pass.input_gradient.values, int64_t{band} * window.x.input * channels);
  Fetcher targets(pass.input_gradient.values, int64_t{band} * window.x.input * channels);
  Fetcher errors(pass.output_gradient, int64_t{band + 1} * window.x.output * channels);
  const auto block = [&](const Share ys, const Share xs, int64_t channel) HWY_ATTR {
    Convolution::Result target = pass.input_gradient;
    if (target.values) target.values += channel;
    Returning<D, kMapped> sums{window,
                               channels,
                               channels - channel,
                               input ? input + channel : nullptr,
                               pass.output_gradient + channel,
                               target,
                               {map, channel},
                               inputs,
                               errors,
                               targets};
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
    inputs = sums.fetched_inputs, errors = sums.fetched_errors, targets = sums.fetched_targets;
    const auto add = [&](hn::Vec<D> term, float* all, int64_t at) HWY_ATTR {
      if (all) store(hn::Add(term, hn::LoadU(d, all + at)), d, all + at, sums.count);
    };
    HONE_UNROLL for (int tap = 0; tap < 9; ++tap)
        add(sums.tap_gradients[tap / 3][tap % 3], pass.filter_gradient.values, tap * channels + channel);
    add(sums.bias_gradient, pass.bias_gradient, channel);
  };
  each_block<D>(Share(window.y.input, 0, 1), band, window.x.input, range, block);
}

template <class D>
auto returner_for(int stride, bool mapped) {
  if (stride == 1) return mapped ? slide_image_back<D, 1, true> : slide_image_back<D, 1, false>;
  return mapped ? slide_image_back<D, 2, true> : slide_image_back<D, 2, false>;
}

}  // namespace

void SlideImageBack(const Window& window, int channels, const Convolution::Backward& pass, const Share& range,
                    const std::optional<ChannelMap>& map) {
  const auto choose = std::array{returner_for<Full>, returner_for<Narrow>}[channels <= kLanes<Narrow>];
  choose(window.x.stride, map.has_value())(window, channels, pass, range, map);
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(SlideImageBack);

void slide_back(const Window& window, int channels, const Convolution::Backward& pass, Convolution::Load load,
                const std::optional<ChannelMap>& map) {
  const int parts = sliding_parts(window, channels, load);
  // Threads that add to the weights' gradient need channels of their own.
  in_parts(parts, [&](int part) {
    for (int64_t image = 0; image < load.samples; ++image) {
      Convolution::Backward own = pass;
      if (own.input) own.input += image * window.input_pixels() * channels;
      if (own.input_gradient.values) own.input_gradient.values += image * window.input_pixels() * channels;
      own.output_gradient += image * window.output_pixels() * channels;
      HWY_DYNAMIC_DISPATCH(SlideImageBack)(window, channels, own, Share(channels, part, parts, kLine), map);
    }
  });
}

}  // namespace hone
#endif
