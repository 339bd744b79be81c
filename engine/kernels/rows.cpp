#include "engine/kernels/rows.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/rows.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled anew for each instruction set.
#include <hwy/contrib/math/math-inl.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

template <class D>
HWY_INLINE hn::Vec<D> masked(D d, const float* gradient, const float* values, Bounds bounds) {
  return gated(hn::LoadU(d, gradient), hn::LoadU(d, values), hn::Set(d, bounds.low), hn::Set(d, bounds.high));
}

template <class D, bool kMask>
void sum_rows(float* gradient, const float* values, int64_t rows, int columns, Bounds bounds, float* sums) {
  const D d;
  // A few rows at a time keep the walk through memory nearly in order and the sums in a register.
  constexpr int kRows = 8;
  for (int64_t first = 0; first < rows; first += kRows) {
    const int64_t end = std::min(first + kRows, rows) * columns;
    for (int column = 0; column < columns; column += kLanes<D>) {
      auto sum = hn::Zero(d);
      for (int64_t i = first * columns + column; i < end; i += columns) {
        const auto term = kMask ? masked(d, gradient + i, values + i, bounds) : hn::LoadU(d, gradient + i);
        if (kMask) store(term, d, gradient + i, columns - column);
        sum = hn::Add(sum, term);
      }
      store(hn::Add(sum, hn::LoadU(d, sums + column)), d, sums + column, columns - column);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Four values of every fourth row.
template <class D>
HWY_INLINE hn::Vec<D> load_quarters(D d, const float* from, int64_t stride) {
  if constexpr (kLanes<D> == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_quarters(half, from + kLanes<D> / 2 * stride, stride),
                       load_quarters(half, from, stride));
  }
}

/// From row `first` on, as many rows as fill whole vectors. Returns the next.
template <class D>
int transpose_rows(const float* from, int64_t from_stride, int first, int rows, int columns, float* to,
                   int64_t to_stride) {
  const D d;
  const int end = first + (rows - first) / kLanes<D> * kLanes<D>;
  // A cache line of columns at a time, so that each line that is read is used whole.
  for (int line = 0; line < columns; line += kLine) {
    for (int row = first; row < end; row += kLanes<D>) {
      for (int column = line; column < std::min(line + kLine, columns); column += 4) {
        const auto load = [&](int next) HWY_ATTR {
          return load_quarters(d, from + (row + next) * from_stride + column, from_stride);
        };
        const auto r0 = load(0), r1 = load(1), r2 = load(2), r3 = load(3);
        const auto low02 = hn::InterleaveLower(d, r0, r2), low13 = hn::InterleaveLower(d, r1, r3);
        const auto high02 = hn::InterleaveUpper(d, r0, r2), high13 = hn::InterleaveUpper(d, r1, r3);
        float* out = to + column * to_stride + row;
        hn::StoreU(hn::InterleaveLower(d, low02, low13), d, out);
        hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, out + to_stride);
        hn::StoreU(hn::InterleaveLower(d, high02, high13), d, out + 2 * to_stride);
        hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, out + 3 * to_stride);
      }
    }
  }
  return end;
}
#endif

}  // namespace

void ClampValues(const float* from, float* to, int64_t count, Bounds bounds) {
  const Full d;
  for (int64_t i = 0; i < count; i += kLanes<Full>) {
    store(clamped(hn::LoadU(d, from + i), hn::Set(d, bounds.low), hn::Set(d, bounds.high)), d, to + i, count - i);
  }
}

void RoundToSteps(const float* from, float step, float scale, float* to, int64_t count) {
  const Full d;
  for (int64_t i = 0; i < count; i += kLanes<Full>) {
    store(hn::Mul(hn::Round(hn::Div(hn::LoadU(d, from + i), hn::Set(d, step))), hn::Set(d, scale)), d, to + i,
          count - i);
  }
}

void MaskGradient(float* gradient, const float* values, int64_t count, Bounds bounds) {
  const Full d;
  for (int64_t i = 0; i < count; i += kLanes<Full>)
    store(masked(d, gradient + i, values + i, bounds), d, gradient + i, count - i);
}

void MaskAndSumRows(float* gradient, const float* values, int64_t rows, int columns, Bounds bounds, float* sums) {
  if (columns <= kLanes<Narrow>) {
    (bounds.open() ? sum_rows<Narrow, false> : sum_rows<Narrow, true>)(gradient, values, rows, columns, bounds,
                                                                       sums);
    return;
  }
  (bounds.open() ? sum_rows<Full, false> : sum_rows<Full, true>)(gradient, values, rows, columns, bounds, sums);
}

void AddValues(const float* one, const float* other, float* to, int64_t count, Bounds bounds) {
  const Full d;
  for (int64_t i = 0; i < count; i += kLanes<Full>) {
    const auto sum = hn::Add(hn::LoadU(d, one + i), hn::LoadU(d, other + i));
    store(clamped(sum, hn::Set(d, bounds.low), hn::Set(d, bounds.high)), d, to + i, count - i);
  }
}

void ScaleInto(const float* from, float scale, float* to, int64_t count, bool accumulate) {
  const Full d;
  for (int64_t i = 0; i < count; i += kLanes<Full>) {
    const auto start = accumulate ? hn::LoadU(d, to + i) : hn::Zero(d);
    store(hn::MulAdd(hn::LoadU(d, from + i), hn::Set(d, scale), start), d, to + i, count - i);
  }
}

void Transpose(const float* from, int64_t from_stride, int rows, int columns, float* to, int64_t to_stride) {
  int whole_rows = 0;
  int whole_columns = 0;
#if HWY_TARGET != HWY_SCALAR
  whole_columns = columns / 4 * 4;
  whole_rows = transpose_rows<Full>(from, from_stride, 0, rows, whole_columns, to, to_stride);
  whole_rows =
      transpose_rows<hn::FixedTag<float, 4>>(from, from_stride, whole_rows, rows, whole_columns, to, to_stride);
#endif
  for (int row = whole_columns == columns ? whole_rows : 0; row < rows; ++row) {
    for (int column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

float Softmax(const float* from, float scale, float* to, int count) {
  const Full d;
  float largest = -Bounds::kInfinity;
  float poison = 0;  // Not-a-number if any input is, or the largest is infinite; Exp() would hide it.
  for (int i = 0; i < count; ++i) {
    largest = std::max(largest, from[i] * scale);
    poison = from[i] != from[i] ? from[i] : poison;
  }
  poison += largest * 0;
  auto sums = hn::Zero(d);
  for (int i = 0; i < count; i += kLanes<Full>) {
    const auto exponent = hn::Sub(hn::Mul(hn::LoadU(d, from + i), hn::Set(d, scale)), hn::Set(d, largest));
    const auto inside = hn::And(hn::FirstN(d, count - i), hn::Gt(exponent, hn::Set(d, -87.0F)));
    const auto power = hn::IfThenElseZero(inside, hn::Exp(d, hn::IfThenElseZero(inside, exponent)));
    store(power, d, to + i, count - i);
    sums = hn::Add(sums, power);
  }
  const float sum = hn::GetLane(hn::SumOfLanes(d, sums)) + poison;
  ScaleInto(to, 1 / sum, to, count, false);
  return largest + std::log(sum);
}

double SumOfSquares(const float* values, int64_t count) {
  const Full d;
  constexpr int64_t kStretch = 1024;
  double total = 0;
  for (int64_t first = 0; first < count; first += kStretch) {
    auto sums = hn::Zero(d);
    for (int64_t i = first; i < std::min(first + kStretch, count); i += kLanes<Full>) {
      const auto value =
          hn::IfThenElseZero(hn::FirstN(d, std::min<int64_t>(count - i, kLine)), hn::LoadU(d, values + i));
      sums = hn::MulAdd(value, value, sums);
    }
    total += hn::GetLane(hn::SumOfLanes(d, sums));
  }
  return total;
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(ClampValues);
HWY_EXPORT(RoundToSteps);
HWY_EXPORT(MaskGradient);
HWY_EXPORT(MaskAndSumRows);
HWY_EXPORT(AddValues);
HWY_EXPORT(ScaleInto);
HWY_EXPORT(Transpose);
HWY_EXPORT(Softmax);
HWY_EXPORT(SumOfSquares);

void clamp(const float* from, float* to, int64_t count, Bounds bounds) {
  HWY_DYNAMIC_DISPATCH(ClampValues)(from, to, count, bounds);
}

void round_to_steps(const float* from, float step, float scale, float* to, int64_t count) {
  HWY_DYNAMIC_DISPATCH(RoundToSteps)(from, step, scale, to, count);
}

void mask_gradient(float* gradient, const float* values, int64_t count, Bounds bounds) {
  if (!bounds.open()) HWY_DYNAMIC_DISPATCH(MaskGradient)(gradient, values, count, bounds);
}

void mask_and_sum_rows(float* gradient, const float* values, int64_t rows, int columns, Bounds bounds,
                       float* sums) {
  if (sums) return HWY_DYNAMIC_DISPATCH(MaskAndSumRows)(gradient, values, rows, columns, bounds, sums);
  mask_gradient(gradient, values, rows * columns, bounds);
}

void add_values(const float* one, const float* other, float* to, int64_t count, Bounds bounds) {
  HWY_DYNAMIC_DISPATCH(AddValues)(one, other, to, count, bounds);
}

void scale_into(const float* from, float scale, float* to, int64_t count, bool accumulate) {
  HWY_DYNAMIC_DISPATCH(ScaleInto)(from, scale, to, count, accumulate);
}

void transpose(const float* from, int64_t from_stride, int rows, int columns, float* to, int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(Transpose)(from, from_stride, rows, columns, to, to_stride);
}

float softmax(const float* from, float scale, float* to, int count) {
  return HWY_DYNAMIC_DISPATCH(Softmax)(from, scale, to, count);
}

double sum_of_squares(const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(SumOfSquares)(values, count);
}

}  // namespace hone
#endif
