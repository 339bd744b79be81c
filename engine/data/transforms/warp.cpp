#include "engine/data/transforms/warp.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/data/transforms/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr int kMostLanes = 16;

/// Writes one row, a channel after the other, each `row_step` long. A source pixel has a byte for each channel, so
/// that one gather fetches them all.
template <int kChannels>
void sample_row(const Warp& warp, const PictureLayout& layout, const int32_t* source, int row, int row_step,
                float* result) {
  const hn::CappedTag<float, kMostLanes> real;
  const hn::RebindToSigned<decltype(real)> whole;
  const auto coordinate = [&](auto columns, float origin, float across, float down, int size) HWY_ATTR {
    const auto free =
        hn::MulAdd(columns, hn::Set(real, across), hn::Set(real, origin + static_cast<float>(row) * down));
    return hn::Min(hn::Max(free, hn::Zero(real)), hn::Set(real, static_cast<float>(size - 1)));
  };
  for (int column = 0; column < layout.width; column += static_cast<int>(hn::Lanes(real))) {
    const auto columns = hn::Iota(real, static_cast<float>(column));
    const auto x = coordinate(columns, warp.origin.x, warp.across.x, warp.down.x, layout.width);
    const auto y = coordinate(columns, warp.origin.y, warp.across.y, warp.down.y, layout.height);
    const auto left = hn::ConvertTo(whole, x);
    const auto top = hn::ConvertTo(whole, y);
    const auto rightwards = hn::Sub(x, hn::ConvertTo(real, left));
    const auto downwards = hn::Sub(y, hn::ConvertTo(real, top));
    const auto place = hn::Add(hn::Mul(top, hn::Set(whole, layout.width)), left);
    const auto upper_left = hn::GatherIndex(whole, source, place);
    const auto upper_right = hn::GatherIndex(whole, source + 1, place);
    const auto lower_left = hn::GatherIndex(whole, source + layout.width, place);
    const auto lower_right = hn::GatherIndex(whole, source + layout.width + 1, place);
    for (int channel = 0; channel < kChannels; ++channel) {
      const auto value = [&](auto packed) HWY_ATTR {
        return hn::ConvertTo(real, hn::And(hn::ShiftRightSame(packed, 8 * channel), hn::Set(whole, 0xff)));
      };
      const auto blend = [](auto from, auto to, auto share)
                             HWY_ATTR { return hn::MulAdd(hn::Sub(to, from), share, from); };
      const auto upper = blend(value(upper_left), value(upper_right), rightwards);
      const auto lower = blend(value(lower_left), value(lower_right), rightwards);
      hn::StoreU(blend(upper, lower, downwards), real, result + channel * row_step + column);
    }
  }
}

/// `kPixelStep` is the layout's, or 0 for any: a known one lets the compiler vectorise the copies.
template <int kChannels, size_t kPixelStep>
void warp_channels(const Warp& warp, const PictureLayout layout, float* values) {
  const size_t area = size_t{1} * layout.height * layout.width;
  const size_t pixel_step = kPixelStep ? kPixelStep : layout.pixel_step();
  const size_t channel_step = kPixelStep > 1 ? 1 : layout.channel_step();
  const int row_step = layout.width + kMostLanes;
  // The room at the end stands for the neighbours of the last row and column, which have no weight.
  thread_local std::vector<int32_t> packed;
  thread_local std::vector<float> sampled;
  packed.resize(area + layout.width + 1);
  sampled.resize(size_t{1} * kChannels * row_step);
  int32_t* source = packed.data();
  float* result = sampled.data();

  for (size_t i = 0; i < area; ++i) {
    int32_t pixel = 0;
    for (int channel = 0; channel < kChannels; ++channel) {
      pixel |= (static_cast<int32_t>(values[i * pixel_step + channel * channel_step]) & 0xff) << 8 * channel;
    }
    source[i] = pixel;
  }
  for (int row = 0; row < layout.height; ++row, values += layout.width * pixel_step) {
    sample_row<kChannels>(warp, layout, source, row, row_step, result);
    for (int column = 0; column < layout.width; ++column) {
      for (int channel = 0; channel < kChannels; ++channel) {
        values[column * pixel_step + channel * channel_step] = result[channel * row_step + column];
      }
    }
  }
}

}  // namespace

void warp_all_channels(const Warp& warp, const PictureLayout& layout, float* pixels) {
  if (layout.channels == 3) {
    return layout.channels_first ? warp_channels<3, 1>(warp, layout, pixels)
                                 : warp_channels<3, 3>(warp, layout, pixels);
  }
  for (int channel = 0; channel < layout.channels; ++channel) {
    warp_channels<1, 0>(warp, layout, pixels + channel * layout.channel_step());
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(warp_all_channels);

void warp_picture(const Warp& warp, const PictureLayout& layout, std::span<float> pixels) {
  HWY_DYNAMIC_DISPATCH(warp_all_channels)(warp, layout, pixels.data());
}

}  // namespace hone
#endif
