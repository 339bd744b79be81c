#include "engine/kernels/winograd_transforms.h"

#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

using winograd::kPlaces;
using winograd::kSide;
using winograd::Tiles;
using V = hn::Vec<Full>;
template <size_t kCount>
using Line = std::array<V, kCount>;

// The polynomials are evaluated at 0, +-a, +-b and infinity. These points round less than the usual 1 and 2.
constexpr float kB = std::numbers::sqrt2_v<float>, kA = kB / 2;
constexpr float kAA = 0.5F, kBB = 2;
constexpr float kWeightA = 1 / (2 * kAA * (kAA - kBB)), kWeightB = 1 / (2 * kBB * (kBB - kAA));

HWY_INLINE V times(float factor, V value) { return hn::Mul(hn::Set(Full(), factor), value); }
HWY_INLINE V plus(V start, float factor, V value) { return hn::MulAdd(hn::Set(Full(), factor), value, start); }

HWY_INLINE Line<6> from_inputs(const Line<6>& x) {
  const V even_a = plus(x[4], -kBB, x[2]), odd_a = plus(x[3], -kBB, x[1]);
  const V even_b = plus(x[4], -kAA, x[2]), odd_b = plus(x[3], -kAA, x[1]);
  return {plus(x[0] + x[4], -kAA - kBB, x[2]),
          plus(even_a, kA, odd_a),
          plus(even_a, -kA, odd_a),
          plus(even_b, kB, odd_b),
          plus(even_b, -kB, odd_b),
          plus(x[1] + x[5], -kAA - kBB, x[3])};
}

HWY_INLINE Line<6> to_inputs(const Line<6>& x) {
  const V sum_a = x[1] + x[2], gap_a = x[1] - x[2], sum_b = x[3] + x[4], gap_b = x[3] - x[4];
  return {x[0],
          plus(plus(x[5], -kBB * kA, gap_a), -kAA * kB, gap_b),
          plus(plus(times(-kAA - kBB, x[0]), -kBB, sum_a), -kAA, sum_b),
          plus(plus(times(-kAA - kBB, x[5]), kA, gap_a), kB, gap_b),
          x[0] + sum_a + sum_b,
          x[5]};
}

HWY_INLINE Line<6> from_outputs(const Line<4>& x) {
  const V even_a = plus(x[0], kAA, x[2]), odd_a = plus(x[1], kAA, x[3]);
  const V even_b = plus(x[0], kBB, x[2]), odd_b = plus(x[1], kBB, x[3]);
  return {
      x[0], plus(even_a, kA, odd_a), plus(even_a, -kA, odd_a), plus(even_b, kB, odd_b), plus(even_b, -kB, odd_b),
      x[3]};
}

HWY_INLINE Line<4> to_outputs(const Line<6>& x) {
  const V sum_a = x[1] + x[2], gap_a = x[1] - x[2], sum_b = x[3] + x[4], gap_b = x[3] - x[4];
  return {x[0] + sum_a + sum_b, plus(times(kA, gap_a), kB, gap_b), plus(times(kAA, sum_a), kBB, sum_b),
          plus(plus(x[5], kA * kAA, gap_a), kB * kBB, gap_b)};
}

HWY_INLINE Line<6> from_taps(const Line<3>& x) {
  const V even_a = times(kWeightA, plus(x[0], kAA, x[2])), even_b = times(kWeightB, plus(x[0], kBB, x[2]));
  return {x[0],
          plus(even_a, kWeightA * kA, x[1]),
          plus(even_a, -kWeightA * kA, x[1]),
          plus(even_b, kWeightB * kB, x[1]),
          plus(even_b, -kWeightB * kB, x[1]),
          x[2]};
}

HWY_INLINE Line<3> to_taps(const Line<6>& x) {
  const V sum_a = x[1] + x[2], sum_b = x[3] + x[4];
  return {plus(plus(x[0], kWeightA, sum_a), kWeightB, sum_b),
          plus(times(kWeightA * kA, x[1] - x[2]), kWeightB * kB, x[3] - x[4]),
          plus(plus(x[5], kWeightA * kAA, sum_a), kWeightB * kBB, sum_b)};
}

/// Transforms the rows of a square, and then its columns. Cells are numbered row by row.
template <int kFrom, int kTo, Line<kTo> (*kTransform)(const Line<kFrom>&), class Load, class Store>
HWY_INLINE void both_ways(Load load, Store store) {
  // The braces spare std::array's constructor, which is not compiled for the target and so fails on Arm.
  Line<kTo> rows[kFrom]{};
  Line<kFrom> line{};
  HONE_UNROLL for (int y = 0; y < kFrom; ++y) {
    HONE_UNROLL for (int x = 0; x < kFrom; ++x) line[x] = load(y * kFrom + x);
    rows[y] = kTransform(line);
  }
  HONE_UNROLL for (int x = 0; x < kTo; ++x) {
    HONE_UNROLL for (int y = 0; y < kFrom; ++y) line[y] = rows[y][x];
    const Line<kTo> column = kTransform(line);
    HONE_UNROLL for (int y = 0; y < kTo; ++y) store(y * kTo + x, column[y]);
  }
}

/// Calls `visit(cells, channel, transformed, stride)` for each tile and each vector of channels. The cells are the
/// tile's pixels: 6x6 of the input, or 4x4 of the output.
template <int kCells, class Pointer, class Visit>
HWY_INLINE void each_tile(const Tiles& tiles, Pointer images, Pointer outside, Visit visit) {
  constexpr bool kInput = kCells > kSide;
  const Window& window = tiles.window;
  const unsigned height = kInput ? window.y.input : window.y.output;
  const unsigned width = kInput ? window.x.input : window.x.output;
  const int down = winograd::tiles_along(window.y), across = winograd::tiles_along(window.x);
  const int64_t channels = tiles.channels, stride = round_up(channels, kLine);
  float* transformed = tiles.transformed;
  for (auto tile = static_cast<int>(tiles.range.begin); tile < tiles.range.end; ++tile) {
    const int top = tile / across % down * kSide - (kInput ? window.y.padding : 0);
    const int left = tile % across * kSide - (kInput ? window.x.padding : 0);
    const int64_t corner = (int64_t{tile / across / down} * height + top) * width + left;
    Pointer cells[kCells * kCells];
    HONE_UNROLL for (int y = 0; y < kCells; ++y) {
      HONE_UNROLL for (int x = 0; x < kCells; ++x) {
        const bool inside = static_cast<unsigned>(top + y) < height && static_cast<unsigned>(left + x) < width;
        cells[y * kCells + x] = inside ? images + (corner + int64_t{y} * width + x) * channels : outside;
      }
    }
    for (int64_t channel = 0; channel < channels; channel += kLanes<Full>)
      visit(cells, channel, transformed + channel, stride);
    transformed += kPlaces * stride;
  }
}

template <int kCells, Line<6> (*kTransform)(const Line<kCells>&)>
void transform_images(const Tiles& tiles, const float* images) {
  each_tile<kCells, const float*>(
      tiles, images, tiles.zeros, [](const float** cells, int64_t channel, float* to, int64_t stride) HWY_ATTR {
        both_ways<kCells, 6, kTransform>(
            [&](int cell) HWY_ATTR { return hn::LoadU(Full(), cells[cell] + channel); },
            [&](int place, V value) HWY_ATTR { hn::StoreU(value, Full(), to + place * stride); });
      });
}

}  // namespace

void TransformInputs(const Tiles& tiles, const float* images) { transform_images<6, from_inputs>(tiles, images); }

void TransformOutputGradients(const Tiles& tiles, const float* images) {
  transform_images<kSide, from_outputs>(tiles, images);
}

void RestoreOutputs(const Tiles& tiles, const Convolution::Result& images) {
  const Full d;
  const V low = hn::Set(d, images.bounds.low), high = hn::Set(d, images.bounds.high);
  each_tile<kSide>(tiles, images.values, tiles.discard,
                   [&](float** cells, int64_t channel, const float* from, int64_t stride) HWY_ATTR {
                     const V bias = hn::LoadU(d, (images.bias ? images.bias : tiles.zeros) + channel);
                     const int64_t count = tiles.channels - channel;
                     both_ways<6, kSide, to_outputs>(
                         [&](int place) HWY_ATTR { return hn::LoadU(d, from + place * stride); },
                         [&](int cell, V value) HWY_ATTR {
                           store(clamped(value + bias, low, high), d, cells[cell] + channel, count);
                         });
                   });
}

void AddInputGradients(const Tiles& tiles, float* images) {
  const Full d;
  each_tile<6>(tiles, images, tiles.discard,
               [&](float** cells, int64_t channel, const float* from, int64_t stride) HWY_ATTR {
                 const int64_t count = tiles.channels - channel;
                 both_ways<6, 6, to_inputs>([&](int place) HWY_ATTR { return hn::LoadU(d, from + place * stride); },
                                            [&](int cell, V value) HWY_ATTR {
                                              float* to = cells[cell] + channel;
                                              store(value + hn::LoadU(d, to), d, to, count);
                                            });
               });
}

void TransformFilter(const float* filter, int channels, float* transformed, int64_t stride) {
  const Full d;
  for (int channel = 0; channel < channels; channel += kLanes<Full>) {
    both_ways<3, 6, from_taps>([&](int tap) HWY_ATTR { return hn::LoadU(d, filter + tap * channels + channel); },
                               [&](int place, V value)
                                   HWY_ATTR { hn::StoreU(value, d, transformed + place * stride + channel); });
  }
}

void RestoreFilterGradient(const float* transformed, int channels, float* gradient, bool accumulate) {
  const Full d;
  const int64_t stride = round_up(channels, kLine);
  for (int channel = 0; channel < channels; channel += kLanes<Full>) {
    both_ways<6, 3, to_taps>([&](int place)
                                 HWY_ATTR { return hn::LoadU(d, transformed + place * stride + channel); },
                             [&](int tap, V value) HWY_ATTR {
                               float* to = gradient + tap * channels + channel;
                               store(accumulate ? value + hn::LoadU(d, to) : value, d, to, channels - channel);
                             });
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(TransformInputs);
HWY_EXPORT(TransformOutputGradients);
HWY_EXPORT(RestoreOutputs);
HWY_EXPORT(AddInputGradients);
HWY_EXPORT(TransformFilter);
HWY_EXPORT(RestoreFilterGradient);

void winograd::transform_inputs(const Tiles& tiles, const float* images) {
  HWY_DYNAMIC_DISPATCH(TransformInputs)(tiles, images);
}

void winograd::restore_outputs(const Tiles& tiles, const Convolution::Result& images) {
  HWY_DYNAMIC_DISPATCH(RestoreOutputs)(tiles, images);
}

void winograd::transform_output_gradients(const Tiles& tiles, const float* images) {
  HWY_DYNAMIC_DISPATCH(TransformOutputGradients)(tiles, images);
}

void winograd::add_input_gradients(const Tiles& tiles, float* images) {
  HWY_DYNAMIC_DISPATCH(AddInputGradients)(tiles, images);
}

void winograd::transform_filter(const float* filter, int channels, float* transformed, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(TransformFilter)(filter, channels, transformed, stride);
}

void winograd::restore_filter_gradient(const float* transformed, int channels, float* gradient, bool accumulate) {
  HWY_DYNAMIC_DISPATCH(RestoreFilterGradient)(transformed, channels, gradient, accumulate);
}

}  // namespace hone
#endif
