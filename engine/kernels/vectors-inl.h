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

#include "engine/kernels/buffer.h"

/// Loops over a register tile must be unrolled whole, or the tile lives in memory.
#define HONE_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Full = hn::CappedTag<float, kLine>;
/// For eight channels or fewer, which would leave half of the widest vectors empty.
using Narrow = hn::CappedTag<float, kLine / 2>;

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

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
