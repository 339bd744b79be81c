#include "engine/kernels/sliding.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/sliding.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/sliding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

template <class D, int kStride, bool kMapped>
HWY_NOINLINE void slide_image(const Window window, const int channels, const float* input, const float* weights,
                              const Convolution::Result output, const Share& rows,
                              const std::optional<ChannelMap>& map) {
  const D d;
  using V = hn::Vec<D>;
  const V low = hn::Set(d, output.bounds.low), high = hn::Set(d, output.bounds.high);
  const auto band = static_cast<int>(round_up(1 + 12 / window.x.output, Slider<D, kStride>::kMostRows));
  Fetcher sources(input, ((rows.begin + band) * kStride + 1) * window.x.input * channels);
  Fetcher targets(output.values, (rows.begin + band) * window.x.output * channels);
  const auto block = [&](const Share ys, const Share xs, int64_t channel) HWY_ATTR __attribute__((always_inline)) {
    const V bias = output.bias ? hn::LoadU(d, output.bias + channel) : hn::Zero(d);
    const InputReader<D, kMapped> reader(map, channel);
    const float* from = input + channel;
    float* to = output.values + channel;
    Slider<D, kStride>(window, channels, weights + channel, bias, hn::Zero(d))
        .slide(
            ys, xs, [&](int64_t at) HWY_ATTR { return reader(from + at); },
            [&](V sum, int64_t at) HWY_ATTR {
              sources.step(d, kStride * kStride), targets.step(d);
              store(clamped(sum, low, high), d, to + at, channels - channel);
            });
  };
  each_block<D>(rows, band, window.x.output, Share(channels, 0, 1), block);
}

template <class D>
auto slider_for(int stride, bool mapped) {
  if (stride == 1) return mapped ? slide_image<D, 1, true> : slide_image<D, 1, false>;
  return mapped ? slide_image<D, 2, true> : slide_image<D, 2, false>;
}

}  // namespace

void SlideImage(const Window& window, int channels, const float* input, const float* weights,
                const Convolution::Result& output, const Share& rows, const std::optional<ChannelMap>& map) {
  const auto choose = std::array{slider_for<Full>, slider_for<Narrow>}[channels <= kLanes<Narrow>];
  choose(window.x.stride, map.has_value())(window, channels, input, weights, output, rows, map);
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(SlideImage);

int sliding_parts(const Window& window, int channels, Convolution::Load load) {
  return parts_for(load.threads, int64_t{32} * load.samples * window.output_pixels() * channels);
}

bool can_slide(const Window& window) {
  const auto fits = [&](const WindowAxis& axis) {
    return axis.taps == 3 && axis.dilation == 1 && axis.stride == window.x.stride && axis.stride <= 2 &&
           axis.padding <= 1 && (axis.output - 1) * axis.stride + 1 - axis.padding < axis.input;
  };
  return fits(window.y) && fits(window.x);
}

void slide(const Window& window, int channels, const float* input, const float* weights,
           const Convolution::Result& output, Convolution::Load load, const std::optional<ChannelMap>& map) {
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
      (window, channels, input + image * window.input_pixels() * channels, weights, own, rows, map);
    }
  });
}

}  // namespace hone
#endif
