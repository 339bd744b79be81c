#include "engine/kernels/channels.h"

#include <algorithm>
#include <numeric>

#include "engine/kernels/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/channels.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

using V = hn::Vec<Full>;

/// Sums read what a layer has just left in the cache. The other passes wait on memory, which is fastest in order.
constexpr int kSummedRows = 8, kWrittenRows = 1;

HWY_INLINE V load(const float* from) { return hn::LoadU(Full(), from); }

HWY_INLINE void add_to(float* sums, V term, int64_t count) {
  store(hn::Add(load(sums), term), Full(), sums, count);
}

/// The processor's own prefetching stops at the end of each page.
HWY_INLINE void fetch(const float* values) {
  constexpr int64_t kAhead = 1024;
  __builtin_prefetch(values + kAhead, 0, 3);
}

/// Calls `visit(column, count, rows)` for a vector of each few periods, so that its coefficients stay in registers.
/// `rows(use)` calls `use(at)` with each of those vectors' places. Only `count` of their lanes matter.
template <int kRows, class Visit>
HWY_INLINE void each_column(const Periodic walk, Visit visit) {
  const int64_t period = walk.period;
  int64_t first = 0;
  for (; first + kRows * period <= walk.count; first += kRows * period) {
    int64_t column = 0;
    const auto rows = [&](auto use) HWY_ATTR __attribute__((always_inline)) {
      HONE_UNROLL for (int row = 0; row < kRows; ++row) use(first + row * period + column);
    };
    for (; column + kLanes<Full> <= period; column += kLanes<Full>) visit(column, kLanes<Full>, rows);
    if (column < period) visit(column, period - column, rows);
  }
  for (; first < walk.count; first += period) {
    const int64_t length = std::min(period, walk.count - first);
    for (int64_t column = 0; column < length; column += kLanes<Full>)
      visit(column, length - column, [&](auto use) HWY_ATTR { use(first + column); });
  }
}

#define HONE_VISIT (int64_t column, int64_t count, auto rows) HWY_ATTR __attribute__((always_inline))

}  // namespace

void SumMoments(Periodic walk, const float* values, const float* centre, float* sums, float* squares) {
  each_column<kSummedRows>(walk, [=] HONE_VISIT {
    const V middle = load(centre + column);
    V sum = hn::Zero(Full()), square = sum;
    rows([&](int64_t at) HWY_ATTR {
      const V distance = hn::Sub(load(values + at), middle);
      sum = hn::Add(sum, distance), square = hn::MulAdd(distance, distance, square);
    });
    add_to(sums + column, sum, count), add_to(squares + column, square, count);
  });
}

void SumProducts(Periodic walk, const float* values, const float* centre, const float* gradient, float* sums,
                 float* products) {
  each_column<kSummedRows>(walk, [=] HONE_VISIT {
    const V middle = load(centre + column);
    V sum = hn::Zero(Full()), product = sum;
    rows([&](int64_t at) HWY_ATTR {
      const V term = load(gradient + at);
      sum = hn::Add(sum, term), product = hn::MulAdd(term, hn::Sub(load(values + at), middle), product);
    });
    add_to(sums + column, sum, count), add_to(products + column, product, count);
  });
}

void MapChannels(Periodic walk, const float* values, const ChannelMap& map, float* to) {
  const float *scale = map.scale, *offset = map.offset;
  const Full d;
  const V low = hn::Set(d, map.bounds.low), high = hn::Set(d, map.bounds.high);
  const auto finish_by = [&](auto finish) HWY_ATTR {
    each_column<kWrittenRows>(walk, [=] HONE_VISIT {
      const V factor = load(scale + column), shift = load(offset + column);
      rows([&](int64_t at) HWY_ATTR {
        fetch(values + at), fetch(to + at);
        store(finish(clamped(hn::MulAdd(load(values + at), factor, shift), low, high)), d, to + at, count);
      });
    });
  };
  if (map.step == 0) return finish_by([](V value) HWY_ATTR { return value; });
  const V size = hn::Set(d, map.step), inverse = hn::Set(d, 1 / map.step);
  finish_by([=](V value) HWY_ATTR { return hn::Mul(size, hn::Round(hn::Mul(value, inverse))); });
}

void MixChannels(Periodic walk, const float* one, const float* one_scale, const float* other,
                 const float* other_scale, const float* offset, bool accumulate, float* to) {
  each_column<kWrittenRows>(walk, [=] HONE_VISIT {
    const V first = load(one_scale + column), second = load(other_scale + column), shift = load(offset + column);
    rows([&](int64_t at) HWY_ATTR {
      fetch(one + at), fetch(other + at);
      const V value = hn::MulAdd(load(one + at), first, hn::MulAdd(load(other + at), second, shift));
      store(accumulate ? hn::Add(value, load(to + at)) : value, Full(), to + at, count);
    });
  });
}

#undef HONE_VISIT

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(SumMoments);
HWY_EXPORT(SumProducts);
HWY_EXPORT(MapChannels);
HWY_EXPORT(MixChannels);

int period_for(int channels) {
  constexpr int kShortest = 64;
  return channels >= kShortest ? channels : static_cast<int>(round_up(kShortest, std::lcm(channels, kLine)));
}

void sum_moments(Periodic walk, const float* values, const float* centre, float* sums, float* squares) {
  HWY_DYNAMIC_DISPATCH(SumMoments)(walk, values, centre, sums, squares);
}

void sum_products(Periodic walk, const float* values, const float* centre, const float* gradient, float* sums,
                  float* products) {
  HWY_DYNAMIC_DISPATCH(SumProducts)(walk, values, centre, gradient, sums, products);
}

void map_channels(Periodic walk, const float* values, const ChannelMap& map, float* to) {
  HWY_DYNAMIC_DISPATCH(MapChannels)(walk, values, map, to);
}

void mix_channels(Periodic walk, const float* first, const float* first_scale, const float* second,
                  const float* second_scale, const float* offset, bool accumulate, float* to) {
  HWY_DYNAMIC_DISPATCH(MixChannels)(walk, first, first_scale, second, second_scale, offset, accumulate, to);
}

}  // namespace hone
#endif
