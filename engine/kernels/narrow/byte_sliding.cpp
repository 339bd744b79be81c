#include "engine/kernels/narrow/byte_sliding.h"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/narrow/byte_sliding.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/narrow/rectifier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {

bool HasVectors() { return HWY_TARGET != HWY_SCALAR; }

#if HWY_TARGET != HWY_SCALAR
namespace {

/// The sums are floats, which are exact. Added to this one, a whole number stands in the low bits as it is.
constexpr float kCarrier = 0x1.8p23F;

template <class D, int kStride>
HWY_NOINLINE void slide_rows(const Window window, const uint8_t* input, int zero, const float* weights,
                             const Rescaling& rescaling, uint8_t* output, int output_zero, int channel,
                             int first_row, int last_row) {
  const D d;
  using V = hn::Vec<D>;
  const int64_t channels = std::ssize(rescaling.channels);
  const Rectifier<D> rectifier(rescaling, channel, output_zero, std::bit_cast<int32_t>(kCarrier));
  const V nothing = hn::Set(d, static_cast<float>(zero));
  std::array<uint8_t, kLine> outside;
  outside.fill(static_cast<uint8_t>(zero));
  V taps[9];
  V start = hn::Set(d, kCarrier);
  HONE_UNROLL for (int tap = 0; tap < 9; ++tap) {
    taps[tap] = hn::LoadU(d, weights + tap * channels + channel);
    start = hn::NegMulAdd(taps[tap], nothing, start);
  }
  for (int y = first_row; y < last_row; ++y) {
    const uint8_t* rows[3];
    int64_t steps[3];
    HONE_UNROLL for (int tap = 0; tap < 3; ++tap) {
      const int from = y * kStride - window.y.padding + tap;
      steps[tap] = from >= 0 && from < window.y.input ? channels : 0;
      rows[tap] = steps[tap] > 0 ? input + from * channels * window.x.input + channel : outside.data();
    }
    V cells[3];
    const auto load = [&](int x) HWY_ATTR {
      const bool inside = static_cast<unsigned>(x) < static_cast<unsigned>(window.x.input);
      HONE_UNROLL for (int tap = 0; tap < 3; ++tap) {
        cells[tap] =
            HWY_LIKELY(inside)
                ? hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(),
                                                 hn::LoadU(hn::Rebind<uint8_t, D>(), rows[tap] + x * steps[tap])))
                : nothing;
      }
    };
    const auto add = [&](V sum, int column) HWY_ATTR {
      HONE_UNROLL for (int tap = 0; tap < 3; ++tap) sum = hn::MulAdd(cells[tap], taps[3 * tap + column], sum);
      return sum;
    };
    int x = -window.x.padding;
    load(x);
    V sum = add(start, 0), next = start;
    if constexpr (kStride == 1) load(++x), sum = add(sum, 1), next = add(start, 0);
    uint8_t* to = output + y * channels * window.x.output + channel;
    for (int left = window.x.output; left > 0; --left, to += channels) {
      if constexpr (kStride == 2) load(++x), sum = add(sum, 1);
      load(++x);
      rectifier.write(hn::BitCast(hn::RebindToSigned<D>(), add(sum, 2)), to);
      sum = kStride == 1 ? add(next, 1) : add(start, 0);
      next = add(start, 0);
    }
  }
}

}  // namespace

void SlideBytes(const Window& window, const uint8_t* input, int zero, const float* weights,
                const Rescaling& rescaling, uint8_t* output, int output_zero) {
  constexpr decltype(&slide_rows<Full, 1>) kWays[2][2]{{slide_rows<Full, 1>, slide_rows<Narrow, 1>},
                                                       {slide_rows<Full, 2>, slide_rows<Narrow, 2>}};
  constexpr int kBandPixels = 96;
  const int band = 1 + kBandPixels / window.x.input;
  const auto channels = static_cast<int>(rescaling.channels.size());
  for (int y = 0; y < window.y.output; y += band) {
    for (int channel = 0; channel < channels; channel += kLanes<Full>) {
      kWays[window.x.stride != 1][channels - channel < kLanes<Full>](window, input, zero, weights, rescaling,
                                                                     output, output_zero, channel, y,
                                                                     std::min(y + band, window.y.output));
    }
  }
}
#else
// Never called: see can_slide_bytes().
void SlideBytes(const Window&, const uint8_t*, int, const float*, const Rescaling&, uint8_t*, int) {}
#endif

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(HasVectors);
HWY_EXPORT(SlideBytes);

bool can_slide_bytes(const Rescaling& rescaling) {
  return rescaling.rectified && rescaling.channels.size() % (kLine / 2) == 0 &&
         std::ranges::count(rescaling.plain_lines, 1) == 0 && HWY_DYNAMIC_DISPATCH(HasVectors)();
}

void slide_bytes(const Window& window, const Quantized& input, const float* weights, const Rescaling& rescaling,
                 const Quantized& output, int64_t image) {
  const int64_t values = image * std::ssize(rescaling.channels);
  HWY_DYNAMIC_DISPATCH(SlideBytes)
  (window, input.bytes() + values * window.input_pixels(), input.zero, weights, rescaling,
   output.bytes() + values * window.output_pixels(), output.zero);
}

}  // namespace hone
#endif
