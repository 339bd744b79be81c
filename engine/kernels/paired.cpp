#include "engine/kernels/paired.h"

#include <utility>

#include "engine/kernels/share.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/paired.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
namespace {

constexpr int kAtOnce = 8;

HWY_INLINE hn::Vec<Full> both(const float* pair) {
  double bits;
  std::memcpy(&bits, pair, sizeof bits);
  return hn::BitCast(Full(), hn::Set(hn::Repartition<double, Full>(), bits));
}

/// A first layer reads what no cache holds. At a stride of 2, each row of windows meets two new rows.
HWY_INLINE void fetch_ahead(const float* cell, int64_t second_row) {
  constexpr int64_t kAhead = 1536;
  __builtin_prefetch(cell + kAhead), __builtin_prefetch(cell + kAhead + second_row);
}

int64_t second_row_of(const PairedWindow& window) { return window.pairs[window.pairs.size() / 2].image; }

}  // namespace

int PairedOutputs() { return kLanes<Narrow>; }

void MultiplyPairs(const PairedWindow& window, const Product& product, const Share& rows) {
  const Full d;
  const Narrow half;
  const auto bias = product.bias ? hn::LoadU(half, product.bias) : hn::Zero(half);
  const auto start = hn::Combine(d, bias, bias);
  const int *sources = window.region.sources.data(), *targets = window.region.targets.data();
  const int outputs = window.outputs;
  const int64_t second_row = second_row_of(window);
  float* const c = product.c;
  for (int64_t row = rows.begin; row < rows.end; row += kAtOnce) {
    const float* a[kAtOnce];
    hn::Vec<Full> sums[kAtOnce];
    HONE_UNROLL for (int m = 0; m < kAtOnce; ++m) a[m] = product.a + sources[std::min(row + m, rows.end - 1)],
                                                  sums[m] = hn::Zero(d);
    HONE_UNROLL for (int m = 0; m < kAtOnce; m += 2) {
      fetch_ahead(a[m], second_row);
      __builtin_prefetch(c + targets[row] + (128 + m) * outputs, 1);
    }
    const float* b = product.b;
    for (const Pair& pair : window.pairs) {
      const auto weights = hn::LoadU(d, std::exchange(b, b + kLine));
      const int64_t offset = pair.image;
      HONE_UNROLL for (int m = 0; m < kAtOnce; ++m) sums[m] = hn::MulAdd(both(a[m] + offset), weights, sums[m]);
    }
    with_writer(half, product.write, product.bounds, outputs < kLanes<Narrow>, [&](auto write) HWY_ATTR {
      HONE_UNROLL for (int m = 0; m < kAtOnce; m += 2) {
        const auto two = hn::Add(
            hn::Add(hn::ConcatEven(d, sums[m + 1], sums[m]), hn::ConcatOdd(d, sums[m + 1], sums[m])), start);
        if (row + m < rows.end) write(hn::LowerHalf(half, two), c + targets[row + m], outputs);
        if (row + m + 1 < rows.end) write(hn::UpperHalf(half, two), c + targets[row + m + 1], outputs);
      }
    });
  }
}

void CorrelatePairs(const PairedWindow& window, const float* input, const float* errors, int pixels,
                    float* gradient, const Share& pairs) {
  const Full d;
  const hn::RebindToSigned<Full> whole;
  const auto doubled = hn::IndicesFromVec(d, hn::ShiftRight<1>(hn::Iota(whole, 0)));
  const int *sources = window.region.sources.data(), *targets = window.region.targets.data();
  const int64_t second_row = second_row_of(window);
  for (int64_t first = pairs.begin; first < pairs.end; first += kAtOnce) {
    const float* a[kAtOnce];
    hn::Vec<Full> sums[kAtOnce];
    HONE_UNROLL for (int m = 0; m < kAtOnce; ++m) {
      a[m] = input + window.pairs[std::min(first + m, pairs.end - 1)].image;
      sums[m] = hn::Zero(d);
    }
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const auto error =
          hn::TableLookupLanes(hn::ZeroExtendVector(d, hn::LoadU(Narrow(), errors + targets[pixel])), doubled);
      const int64_t source = sources[pixel];
      if (first == pairs.begin) fetch_ahead(input + source, second_row);
      HONE_UNROLL for (int m = 0; m < kAtOnce; ++m) sums[m] = hn::MulAdd(both(a[m] + source), error, sums[m]);
    }
    float lanes[kAtOnce][kLine];
    HONE_UNROLL for (int m = 0; m < kAtOnce; ++m) hn::StoreU(sums[m], d, lanes[m]);
    for (int m = 0; m < std::min<int64_t>(kAtOnce, pairs.end - first); ++m) {
      const Pair& pair = window.pairs[first + m];
      for (int which = pair.repeats ? 1 : 0; which < 2; ++which) {
        for (int output = 0; output < window.outputs; ++output)
          gradient[(pair.depth + which) * window.outputs + output] += lanes[m][2 * output + which];
      }
    }
  }
}
#else
// Such a layer fills narrower vectors as it is, so it is never paired.
int PairedOutputs() { return 0; }
void MultiplyPairs(const PairedWindow&, const Product&, const Share&) {}
void CorrelatePairs(const PairedWindow&, const float*, const float*, int, float*, const Share&) {}
#endif

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(PairedOutputs);
HWY_EXPORT(MultiplyPairs);
HWY_EXPORT(CorrelatePairs);

bool can_pair(int outputs) { return outputs <= HWY_DYNAMIC_DISPATCH(PairedOutputs)(); }

namespace {

/// Calls `visit(row, first, repeats)` for each pair of a filter whose rows are runs of so many values.
template <class Visit>
void each_pair(int rows, int run, Visit visit) {
  for (int row = 0; row < rows; ++row) {
    // A pair never reaches out of the window, where a value might not be a number.
    for (int value = 0; value < run; value += 2) visit(row, std::min(value, run - 2), value + 1 == run);
  }
}

}  // namespace

PairedWindow pair_up(Region region, const Window& window, int inputs, int outputs) {
  std::vector<Pair> pairs;
  const int run = window.x.taps * inputs;
  each_pair(window.y.taps, run, [&](int row, int first, bool repeats) {
    pairs.push_back({region.shifts[row * window.x.taps] + first, row * run + first, repeats});
  });
  return {std::move(region), std::move(pairs), outputs};
}

void pack_pairs(const Window& window, int inputs, int outputs, const float* filter, float* packed) {
  const int run = window.x.taps * inputs;
  each_pair(window.y.taps, run, [&](int row, int first, bool repeats) {
    for (int output = 0; output < outputs; ++output) {
      const float* weights = filter + (output * window.y.taps + row) * run + first;
      packed[2 * output] = repeats ? 0 : weights[0];
      packed[2 * output + 1] = weights[1];
    }
    packed += kLine;
  });
}

void multiply_pairs(const PairedWindow& window, const Product& product, int threads) {
  const int parts = parts_for(threads, product.rows * std::ssize(window.pairs) * kLine);
  in_parts(parts, [&](int part) {
    HWY_DYNAMIC_DISPATCH(MultiplyPairs)(window, product, Share(product.rows, part, parts));
  });
}

void correlate_pairs(const PairedWindow& window, const float* input, const float* errors, int pixels,
                     float* gradient, int threads) {
  const int parts = parts_for(threads, pixels * std::ssize(window.pairs) * kLine);
  in_parts(parts, [&](int part) {
    HWY_DYNAMIC_DISPATCH(CorrelatePairs)
    (window, input, errors, pixels, gradient, Share(std::ssize(window.pairs), part, parts, 8));
  });
}

}  // namespace hone
#endif
