#include "engine/kernels/channels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/kernels/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/channels.cpp"
#include <hwy/foreach_target.h>
// The header below is compiled anew for each instruction set. The compiler vectorizes these plain loops for each.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {

constexpr int64_t kFetchAhead = 1024;

/// The processor's own prefetching stops at the end of each page.
HWY_INLINE void fetch(const float* values, int64_t first, int count) {
  for (int i = 0; first >= 0 && i < count; i += kLine) __builtin_prefetch(values + first + i, 0, 2);
}

void SumMoments(Periodic walk, const float* HWY_RESTRICT values, const float* HWY_RESTRICT centre,
                float* HWY_RESTRICT sums, float* HWY_RESTRICT squares) {
  for (int64_t first = 0; first < walk.count; first += walk.period) {
    const int64_t length = std::min<int64_t>(walk.period, walk.count - first);
    for (int64_t i = 0; i < length; ++i) {
      const float distance = values[first + i] - centre[i];
      sums[i] += distance;
      squares[i] += distance * distance;
    }
  }
}

void SumMomentsAndGradient(Periodic walk, const float* HWY_RESTRICT values, const float* HWY_RESTRICT centre,
                           float* HWY_RESTRICT sums, float* HWY_RESTRICT squares,
                           const float* HWY_RESTRICT gradient, float* HWY_RESTRICT gradient_sums,
                           float* HWY_RESTRICT products) {
  for (int64_t first = 0; first < walk.count; first += walk.period) {
    const int64_t length = std::min<int64_t>(walk.period, walk.count - first);
    fetch(values, first + kFetchAhead, walk.period);
    for (int64_t i = 0; i < length; ++i) {
      const float distance = values[first + i] - centre[i];
      sums[i] += distance;
      squares[i] += distance * distance;
      gradient_sums[i] += gradient[first + i];
      products[i] += gradient[first + i] * distance;
    }
  }
}

void ScaleChannels(Periodic walk, const float* HWY_RESTRICT values, const float* HWY_RESTRICT scale,
                   const float* HWY_RESTRICT offset, Bounds bounds, float step, float* HWY_RESTRICT to) {
  const float low = bounds.low;
  const float high = bounds.high;
  const float inverse = step > 0 ? 1 / step : 0;
  // From the end, which the pass before has left in the cache. The next one then starts where this has ended.
  for (int64_t first = (walk.count - 1) / walk.period * walk.period; first >= 0; first -= walk.period) {
    const int64_t length = std::min<int64_t>(walk.period, walk.count - first);
    fetch(to, first - kFetchAhead, walk.period);
    fetch(values, first - kFetchAhead, walk.period);
    for (int64_t i = 0; i < length; ++i) {
      const float value = values[first + i] * scale[i] + offset[i];
      const float raised = value < low ? low : value;
      const float bounded = raised > high ? high : raised;
      to[first + i] = step > 0 ? step * std::nearbyint(bounded * inverse) : bounded;
    }
  }
}

void MixChannels(Periodic walk, const float* HWY_RESTRICT one, const float* HWY_RESTRICT one_scale,
                 const float* other, const float* HWY_RESTRICT other_scale, const float* HWY_RESTRICT offset,
                 bool accumulate, float* to) {
  // From the end, which the pass before has left in the cache.
  for (int64_t first = (walk.count - 1) / walk.period * walk.period; first >= 0; first -= walk.period) {
    const int64_t length = std::min<int64_t>(walk.period, walk.count - first);
#pragma GCC ivdep
    for (int64_t i = 0; i < length; ++i) {
      const float value = one[first + i] * one_scale[i] + other[first + i] * other_scale[i] + offset[i];
      to[first + i] = accumulate ? to[first + i] + value : value;
    }
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(SumMoments);
HWY_EXPORT(SumMomentsAndGradient);
HWY_EXPORT(ScaleChannels);
HWY_EXPORT(MixChannels);

int period_for(int channels) {
  constexpr int kShortest = 256;
  return channels >= kShortest ? channels : static_cast<int>(round_up(kShortest, std::lcm(channels, kLine)));
}

void sum_moments(Periodic walk, const float* values, const float* centre, float* sums, float* squares) {
  HWY_DYNAMIC_DISPATCH(SumMoments)(walk, values, centre, sums, squares);
}

void sum_moments(Periodic walk, const float* values, const float* centre, float* sums, float* squares,
                 const float* gradient, float* gradient_sums, float* products) {
  HWY_DYNAMIC_DISPATCH(SumMomentsAndGradient)
  (walk, values, centre, sums, squares, gradient, gradient_sums, products);
}

void scale_channels(Periodic walk, const float* values, const float* scale, const float* offset, Bounds bounds,
                    float step, float* to) {
  HWY_DYNAMIC_DISPATCH(ScaleChannels)(walk, values, scale, offset, bounds, step, to);
}

void mix_channels(Periodic walk, const float* first, const float* first_scale, const float* second,
                  const float* second_scale, const float* offset, bool accumulate, float* to) {
  HWY_DYNAMIC_DISPATCH(MixChannels)(walk, first, first_scale, second, second_scale, offset, accumulate, to);
}

}  // namespace hone
#endif
