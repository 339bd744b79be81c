#include "engine/kernels/depthwise.h"

#include "engine/kernels/share.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

/// The taps whose weights stay in registers at once.
constexpr int kMaxTaps = 9;

/// Some pixels and taps of a region, for a range of channels.
struct Patch {
  const int* targets;
  const int* sources;
  int pixels;
  const int* taps;
  const int* shifts;
  int channels;
  Share range;
};

template <class D, int kTaps>
struct Gather {
  static void run(const Patch& patch, const float* source, const float* weights,
                  const Convolution::Result& target) {
    const D d;
    const auto low = hn::Set(d, target.bounds.low);
    const auto high = hn::Set(d, target.bounds.high);
    const bool accumulate = target.accumulate;
    const int* targets = patch.targets;
    const int* sources = patch.sources;
    const int pixels = patch.pixels;
    for (int64_t channel = patch.range.begin; channel < patch.range.end; channel += kLanes<D>) {
      hn::Vec<D> weight[kTaps + 1];
      const float* from[kTaps + 1];
      HONE_UNROLL for (int t = 0; t < kTaps; ++t) {
        weight[t] = hn::LoadU(d, weights + patch.taps[t] * patch.channels + channel);
        from[t] = source + patch.shifts[t] + channel;
      }
      const auto start = target.bias && !accumulate ? hn::LoadU(d, target.bias + channel) : hn::Zero(d);
      float* to = target.values + channel;
      const int64_t count = patch.channels - channel;
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const int64_t offset = sources[pixel];
        auto sum = accumulate ? hn::LoadU(d, to + targets[pixel]) : start;
        HONE_UNROLL for (int t = 0; t < kTaps; ++t) sum =
            hn::MulAdd(hn::LoadU(d, from[t] + offset), weight[t], sum);
        store(clamped(sum, low, high), d, to + targets[pixel], count);
      }
    }
  }
};

template <class D, int kTaps>
struct Correlate {
  static void run(const Patch& patch, const float* input, const float* errors, float* gradient) {
    const D d;
    for (int64_t channel = patch.range.begin; channel < patch.range.end; channel += kLanes<D>) {
      hn::Vec<D> sums[kTaps + 1];
      const float* from[kTaps + 1];
      HONE_UNROLL for (int t = 0; t < kTaps; ++t) {
        sums[t] = hn::Zero(d);
        from[t] = input + patch.shifts[t] + channel;
      }
      for (int pixel = 0; pixel < patch.pixels; ++pixel) {
        const int64_t offset = patch.sources[pixel];
        const auto error = hn::LoadU(d, errors + patch.targets[pixel] + channel);
        HONE_UNROLL for (int t = 0; t < kTaps; ++t) sums[t] =
            hn::MulAdd(hn::LoadU(d, from[t] + offset), error, sums[t]);
      }
      HONE_UNROLL for (int t = 0; t < kTaps; ++t) {
        float* to = gradient + patch.taps[t] * patch.channels + channel;
        store(hn::Add(sums[t], hn::LoadU(d, to)), d, to, patch.channels - channel);
      }
    }
  }
};

template <template <class, int> class Kernel, int kTaps = kMaxTaps, class... Arguments>
HWY_INLINE void with_taps(int taps, const Patch& patch, const Arguments&... arguments) {
  if constexpr (kTaps > 0) {
    if (taps < kTaps) return with_taps<Kernel, kTaps - 1>(taps, patch, arguments...);
  }
  if (patch.channels <= kLanes<Narrow>) return Kernel<Narrow, kTaps>::run(patch, arguments...);
  Kernel<Full, kTaps>::run(patch, arguments...);
}

/// Calls `visit(patch, taps, first, last)` for runs of pixels short enough that every channel finds them in cache.
template <class Visit>
HWY_INLINE void for_patches(const Region& region, const Share& pixels, int channels, const Share& range,
                            Visit visit) {
  const int taps = static_cast<int>(region.taps.size());
  const int64_t run = channels <= kLanes<Full> ? 1024 : std::max(16, 2048 / channels);
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += run) {
    for (int tap = 0; tap == 0 || tap < taps; tap += kMaxTaps) {
      const Patch patch{&region.targets[pixel],
                        &region.sources[pixel],
                        static_cast<int>(std::min(run, pixels.end - pixel)),
                        region.taps.data() + tap,
                        region.shifts.data() + tap,
                        channels,
                        range};
      visit(patch, std::min(kMaxTaps, taps - tap), tap == 0, tap + kMaxTaps >= taps);
    }
  }
}

}  // namespace

void Depthwise(const Region& region, const Share& pixels, int channels, const float* source, const float* weights,
               const Convolution::Result& target) {
  for_patches(region, pixels, channels, Share(channels, 0, 1),
              [&](const Patch& patch, int taps, bool first, bool last) HWY_ATTR {
                const Convolution::Result result{target.values, target.accumulate || !first, target.bias,
                                                 last ? target.bounds : Bounds()};
                with_taps<Gather>(taps, patch, source, weights, result);
              });
}

void FilterGradient(const Region& region, int samples, int channels, const Share& range, const float* input,
                    const float* errors, float* gradient) {
  for_patches(region, Share(int64_t{samples} * region.pixels, 0, 1), channels, range,
              [&](const Patch& patch, int taps, bool, bool)
                  HWY_ATTR { with_taps<Correlate>(taps, patch, input, errors, gradient); });
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {
namespace {

int parts_of(std::span<const Region> regions, int channels, Convolution::Load load) {
  int64_t pixels = 0;
  for (const Region& region : regions) pixels += region.pixels;
  return parts_for(load.threads, pixels * load.samples * channels * 32);
}

}  // namespace

HWY_EXPORT(Depthwise);
HWY_EXPORT(FilterGradient);

void depthwise(std::span<const Region> regions, int channels, const float* source, const float* weights,
               const Convolution::Result& target, Convolution::Load load) {
  const int parts = parts_of(regions, channels, load);
  in_parts(parts, [&](int part) {
    for (const Region& region : regions) {
      const Share pixels(int64_t{load.samples} * region.pixels, part, parts);
      HWY_DYNAMIC_DISPATCH(Depthwise)(region, pixels, channels, source, weights, target);
    }
  });
}

void depthwise_filter_gradient(std::span<const Region> regions, int channels, const float* input,
                               const float* output_gradient, float* gradient, Convolution::Load load) {
  const int parts = parts_of(regions, channels, load);
  in_parts(parts, [&](int part) {
    const Share range(channels, part, parts, kLine);
    for (const Region& region : regions) {
      HWY_DYNAMIC_DISPATCH(FilterGradient)(region, load.samples, channels, range, input, output_gradient, gradient);
    }
  });
}

}  // namespace hone
#endif
