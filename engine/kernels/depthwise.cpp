#include "engine/kernels/depthwise.h"

#include "engine/kernels/share.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

#ifndef HONE_KERNELS_DEPTHWISE_ONCE
#define HONE_KERNELS_DEPTHWISE_ONCE
namespace hone {

/// Each target pixel gathers source x weight over its taps. With `weights_gradient`, the same sources times the
/// target pixel of `input` are added to that.
struct Gathering {
  int channels;
  Share range;  ///< Of the channels.
  const float* source;
  const float* weights;
  Convolution::Result target;
  const float* input = nullptr;
  float* weights_gradient = nullptr;
};

}  // namespace hone
#endif

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

/// A few pixels through all their channels, so that memory is walked in order and each weight serves them all.
template <class D, int kPixels, bool kGather, bool kCorrelate>
HWY_INLINE void tile(const Gathering job, const Region& region, int64_t pixel) {
  const D d;
  const int* targets = &region.targets[pixel];
  const int* shifts = region.shifts.data();
  const int* taps = region.taps.data();
  const size_t tap_count = region.taps.size();
  const float* sources[kPixels];
  HONE_UNROLL for (int p = 0; p < kPixels; ++p) sources[p] = job.source + region.sources[pixel + p];
  for (int64_t channel = job.range.begin; channel < job.range.end; channel += kLanes<D>) {
    const int64_t count = job.channels - channel;
    hn::Vec<D> sums[kPixels];
    hn::Vec<D> inputs[kPixels];
    const auto start = job.target.bias ? hn::LoadU(d, job.target.bias + channel) : hn::Zero(d);
    HONE_UNROLL for (int p = 0; p < kPixels; ++p) {
      sums[p] = start;
      if constexpr (kCorrelate) inputs[p] = hn::LoadU(d, job.input + targets[p] + channel);
    }
    for (size_t tap = 0; tap < tap_count; ++tap) {
      const int64_t shift = shifts[tap] + channel;
      const int64_t cell = int64_t{taps[tap]} * job.channels + channel;
      const auto weight = hn::LoadU(d, job.weights + cell);
      // Two sums, so that the next term need not wait for the last.
      hn::Vec<D> terms[2] = {kCorrelate ? hn::LoadU(d, job.weights_gradient + cell) : hn::Zero(d), hn::Zero(d)};
      HONE_UNROLL for (int p = 0; p < kPixels; ++p) {
        const auto value = hn::LoadU(d, sources[p] + shift);
        if constexpr (kGather) sums[p] = hn::MulAdd(value, weight, sums[p]);
        if constexpr (kCorrelate) terms[p % 2] = hn::MulAdd(value, inputs[p], terms[p % 2]);
      }
      if constexpr (kCorrelate) store(hn::Add(terms[0], terms[1]), d, job.weights_gradient + cell, count);
    }
    if constexpr (kGather) {
      with_writer(d, job.target.write, job.target.bounds, count < kLanes<D>, [&](auto write) HWY_ATTR {
        HONE_UNROLL for (int p = 0; p < kPixels; ++p)
            write(sums[p], job.target.values + targets[p] + channel, count);
      });
    }
  }
}

template <class D, int kPixels, bool kGather, bool kCorrelate>
HWY_NOINLINE void tiles(const Gathering& job, const Region& region, int64_t pixel, int64_t end) {
  for (; pixel + kPixels <= end; pixel += kPixels) tile<D, kPixels, kGather, kCorrelate>(job, region, pixel);
  if constexpr (kPixels > 1) {
    if (pixel < end) tiles<D, kPixels / 2, kGather, kCorrelate>(job, region, pixel, end);
  }
}

template <class D>
void gather(const Gathering& job, const Region& region, const Share& pixels) {
  constexpr int kPixels = kManyRegisters ? 8 : 4;
  if (!job.weights_gradient) return tiles<D, 8, true, false>(job, region, pixels.begin, pixels.end);
  if (!job.target.values) return tiles<D, kPixels, false, true>(job, region, pixels.begin, pixels.end);
  tiles<D, kPixels, true, true>(job, region, pixels.begin, pixels.end);
}

}  // namespace

void Gather(const Gathering& job, const Region& region, const Share& pixels) {
  if (job.channels <= kLanes<Narrow>) return gather<Narrow>(job, region, pixels);
  gather<Full>(job, region, pixels);
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(Gather);

namespace {

void gather_all(std::span<const Region> regions, const Gathering& whole, Convolution::Load load) {
  int64_t floats = 0;
  for (const Region& region : regions) floats += int64_t{load.samples} * region.pixels * whole.channels;
  const int parts = parts_for(load.threads, 32 * floats);
  // The regions interleave, so they take turns on a band of the image that stays in cache.
  const int bands = parts * static_cast<int>(1 + floats / parts / kBandFloats);
  in_parts(parts, [&](int part) {
    // Threads that add to the weights' gradient need channels of their own.
    Gathering job = whole;
    if (job.weights_gradient) job.range = Share(job.channels, part, parts, kLine);
    const Share own = job.weights_gradient ? Share(bands, 0, 1) : Share(bands, part, parts);
    for (int band = static_cast<int>(own.begin); band < own.end; ++band) {
      for (const Region& region : regions)
        HWY_DYNAMIC_DISPATCH(Gather)(job, region, Share(int64_t{load.samples} * region.pixels, band, bands, 8));
    }
  });
}

}  // namespace

void depthwise(std::span<const Region> regions, int channels, const float* input, const float* weights,
               const Convolution::Result& output, Convolution::Load load) {
  gather_all(regions, {channels, Share(channels, 0, 1), input, weights, output}, load);
}

void depthwise_gradients(std::span<const Region> regions, int channels, const float* input,
                         const float* output_gradient, const float* weights,
                         const Convolution::Result& input_gradient, float* weights_gradient,
                         Convolution::Load load) {
  if (!input_gradient.values && !weights_gradient) return;
  gather_all(regions,
             {channels, Share(channels, 0, 1), output_gradient, weights, input_gradient, input, weights_gradient},
             load);
}

}  // namespace hone
#endif
