#include "engine/data/transforms/warp.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/data/transforms/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr int kMostLanes = 16;
constexpr int kRun = 8 * kMostLanes;

/// Writes a run of a row, a channel after the other. A source pixel has a byte for each channel, so one load
/// fetches two neighbours whole. Plain loads do that faster than a gathering instruction.
template <int kChannels>
void sample_run(const Warp& warp, const PictureLayout& layout, const int32_t* source, int row, int first, int count,
                float (&result)[kChannels][kRun]) {
  const hn::CappedTag<float, kMostLanes> real;
  const hn::RebindToSigned<decltype(real)> whole;
  const auto lanes = static_cast<int>(hn::Lanes(real));
  const int width = layout.width;
  const auto coordinate = [&](auto columns, float origin, float across, float down, int size) HWY_ATTR {
    const auto free =
        hn::MulAdd(columns, hn::Set(real, across), hn::Set(real, origin + static_cast<float>(row) * down));
    return hn::Min(hn::Max(free, hn::Zero(real)), hn::Set(real, static_cast<float>(size - 1)));
  };
  HWY_ALIGN float rightwards[kRun], downwards[kRun];
  HWY_ALIGN int32_t places[kRun], above[2 * kRun], below[2 * kRun];
  int end = 0;
  for (; end < count; end += lanes) {
    const auto columns = hn::Iota(real, static_cast<float>(first + end));
    const auto x = coordinate(columns, warp.origin.x, warp.across.x, warp.down.x, width);
    const auto y = coordinate(columns, warp.origin.y, warp.across.y, warp.down.y, layout.height);
    const auto left = hn::ConvertTo(whole, x);
    const auto top = hn::ConvertTo(whole, y);
    hn::Store(hn::Sub(x, hn::ConvertTo(real, left)), real, rightwards + end);
    hn::Store(hn::Sub(y, hn::ConvertTo(real, top)), real, downwards + end);
    hn::Store(hn::Add(hn::Mul(top, hn::Set(whole, width)), left), whole, places + end);
  }
  for (int64_t i = 0; i < end; ++i) {
    const int32_t* pixel = source + places[i];
    std::memcpy(above + 2 * i, pixel, 2 * sizeof *pixel);
    std::memcpy(below + 2 * i, pixel + width, 2 * sizeof *pixel);
  }
  for (int64_t i = 0; i < end; i += lanes) {
    hn::Vec<decltype(whole)> upper_left, upper_right, lower_left, lower_right;
    hn::LoadInterleaved2(whole, above + 2 * i, upper_left, upper_right);
    hn::LoadInterleaved2(whole, below + 2 * i, lower_left, lower_right);
    for (int channel = 0; channel < kChannels; ++channel) {
      const auto value = [&](auto packed) HWY_ATTR {
        return hn::ConvertTo(real, hn::And(hn::ShiftRightSame(packed, 8 * channel), hn::Set(whole, 0xff)));
      };
      const auto blend = [&](auto from, auto to, const float* shares)
                             HWY_ATTR { return hn::MulAdd(hn::Sub(to, from), hn::Load(real, shares + i), from); };
      const auto upper = blend(value(upper_left), value(upper_right), rightwards);
      const auto lower = blend(value(lower_left), value(lower_right), rightwards);
      hn::StoreU(blend(upper, lower, downwards), real, result[channel] + i);
    }
  }
}

/// `kPixelStep` is the layout's, or 0 for any: a known one lets the compiler vectorise the copies.
template <int kChannels, size_t kPixelStep>
void warp_channels(const Warp& warp, const PictureLayout layout, float* values) {
  const size_t area = size_t{1} * layout.height * layout.width;
  const size_t pixel_step = kPixelStep ? kPixelStep : layout.pixel_step();
  const size_t channel_step = kPixelStep > 1 ? 1 : layout.channel_step();
  // The room at the end stands for the neighbours of the last row and column, which have no weight.
  thread_local std::vector<int32_t> packed;
  packed.resize(area + layout.width + 1);
  int32_t* source = packed.data();

  for (size_t i = 0; i < area; ++i) {
    int32_t pixel = 0;
    for (int channel = 0; channel < kChannels; ++channel) {
      pixel |= (static_cast<int32_t>(values[i * pixel_step + channel * channel_step]) & 0xff) << 8 * channel;
    }
    source[i] = pixel;
  }
  float result[kChannels][kRun];
  for (int row = 0; row < layout.height; ++row) {
    for (int first = 0; first < layout.width; first += kRun) {
      const int count = std::min(kRun, layout.width - first);
      sample_run<kChannels>(warp, layout, source, row, first, count, result);
      for (int column = 0; column < count; ++column) {
        for (int channel = 0; channel < kChannels; ++channel)
          values[column * pixel_step + channel * channel_step] = result[channel][column];
      }
      values += count * pixel_step;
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
