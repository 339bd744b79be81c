#include "engine/kernels/narrow/byte_sliding.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/narrow/byte_sliding.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/narrow/rectifier-inl.h"
#include "engine/kernels/sliding-inl.h"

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
                             const Share& rows) {
  const D d;
  using V = hn::Vec<D>;
  const int64_t channels = std::ssize(rescaling.channels);
  const Rectifier<D> rectifier(rescaling, channel, output_zero, std::bit_cast<int32_t>(kCarrier));
  const hn::RebindToSigned<D> whole;
  const hn::Rebind<uint8_t, D> bytes;
  Slider<D, kStride> slider(window, channels, weights + channel, hn::Set(d, kCarrier),
                            hn::Set(d, static_cast<float>(zero)));
  HONE_UNROLL for (int tap = 0; tap < 9; ++tap) slider.start =
      hn::NegMulAdd(slider.taps[tap / 3][tap % 3], slider.outside, slider.start);
  const uint8_t* from = input + channel;
  uint8_t* to = output + channel;
  const auto read = [=](int64_t at)
                        HWY_ATTR { return hn::ConvertTo(d, hn::PromoteTo(whole, hn::LoadU(bytes, from + at))); };
  const auto write = [&](V sum, int64_t at) HWY_ATTR {
    hn::StoreU(hn::TruncateTo(bytes, rectifier(hn::BitCast(whole, sum))), bytes, to + at);
  };
  // The rectifier takes the registers of further rows.
  slider.template slide<1>(rows, Share(window.x.output, 0, 1), read, write);
}

}  // namespace

void SlideBytes(const Window& window, const uint8_t* input, int zero, const float* weights,
                const Rescaling& rescaling, uint8_t* output, int output_zero) {
  constexpr decltype(&slide_rows<Full, 1>) kWays[2][2]{{slide_rows<Full, 1>, slide_rows<Narrow, 1>},
                                                       {slide_rows<Full, 2>, slide_rows<Narrow, 2>}};
  constexpr int kBandPixels = 96;
  const auto band = 1 + kBandPixels / window.x.input;
  const auto channels = static_cast<int>(rescaling.channels.size());
  for (int y = 0; y < window.y.output; y += band) {
    for (int channel = 0; channel < channels; channel += kLanes<Full>) {
      kWays[window.x.stride != 1][channels - channel < kLanes<Full>](window, input, zero, weights, rescaling,
                                                                     output, output_zero, channel,
                                                                     Share(y, std::min(y + band, window.y.output)));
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
