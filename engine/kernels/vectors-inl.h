// Helpers for the kernels, compiled once for each instruction set.
#if defined(HONE_KERNELS_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HONE_KERNELS_VECTORS_INL_H
#undef HONE_KERNELS_VECTORS_INL_H
#else
#define HONE_KERNELS_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "engine/kernels/bounds.h"
#include "engine/kernels/buffer.h"

/// Loops over a register tile must be unrolled whole, or the tile lives in memory.
#define HONE_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Full = hn::CappedTag<float, kLine>;
/// For eight channels or fewer, which would leave half of the widest vectors empty.
using Narrow = hn::CappedTag<float, kLine / 2>;

constexpr bool kManyRegisters = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;

template <class D>
constexpr int kLanes = static_cast<int>(hn::MaxLanes(D()));

/// Stores the first `count` lanes, or all if there are no more.
template <class D>
HWY_INLINE void store(hn::Vec<D> values, D d, float* to, int64_t count) {
  if (HWY_LIKELY(count >= kLanes<D>)) return hn::StoreU(values, d, to);
#if HWY_MEM_OPS_MIGHT_FAULT
  float lanes[kLanes<D>];
  hn::StoreU(values, d, lanes);
  std::copy_n(lanes, count, to);
#else
  hn::BlendedStore(values, hn::FirstN(d, count), d, to);
#endif
}

/// Keeps not-a-number, so that a failed run is noticed.
template <class V>
HWY_INLINE V clamped(V values, V low, V high) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  return hn::Min(high, hn::Max(low, values));
#else
  return hn::IfThenElse(hn::Lt(values, low), low, hn::IfThenElse(hn::Gt(values, high), high, values));
#endif
}

/// `gradient`, but zero where `values` lie on or outside the bounds.
template <class V>
HWY_INLINE V gated(V gradient, V values, V low, V high) {
  return hn::IfThenElseZero(hn::And(hn::Gt(values, low), hn::Lt(values, high)), gradient);
}

/// Calls `use(write)`, where `write(result, to, count)` stores a vector as `how` says. The choice is made once for
/// a register tile, and not for each vector. Unless `partial`, all counts are taken to be whole.
template <class D, class Use>
HWY_INLINE void with_writer(D d, Write how, Bounds bounds, bool partial, Use use) {
  const auto low = hn::Set(d, bounds.low);
  const auto high = hn::Set(d, bounds.high);
  const auto combine = [=](Write kind, hn::Vec<D> result, const float* to) HWY_ATTR {
    if (kind == Write::Gate) return gated(result, hn::LoadU(d, to), low, high);
    return clamped(kind == Write::Add ? hn::Add(result, hn::LoadU(d, to)) : result, low, high);
  };
  const auto whole = [&](Write kind) HWY_ATTR __attribute__((always_inline)) {
    use([&](hn::Vec<D> result, float* to, int64_t) HWY_ATTR { hn::StoreU(combine(kind, result, to), d, to); });
  };
  if (partial) {
    use([&](hn::Vec<D> result, float* to, int64_t count)
            HWY_ATTR { store(combine(how, result, to), d, to, count); });
  } else if (how == Write::Replace) {
    whole(Write::Replace);
  } else if (how == Write::Add) {
    whole(Write::Add);
  } else {
    whole(Write::Gate);
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
