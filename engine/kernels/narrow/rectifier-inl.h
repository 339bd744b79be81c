// Compiled once for each instruction set.
#if defined(HONE_KERNELS_RECTIFIER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HONE_KERNELS_RECTIFIER_INL_H
#undef HONE_KERNELS_RECTIFIER_INL_H
#else
#define HONE_KERNELS_RECTIFIER_INL_H
#endif

#include "engine/kernels/narrow/integers.h"
#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
/// Rescales one vector of channels, where Rescaling::rectified. No result is then below zero, so both roundings go
/// up, and one addition before the shifts makes them both.
template <class D>
class Rectifier {
 public:
  using Signed = hn::RebindToSigned<D>;
  using Unsigned = hn::RebindToUnsigned<D>;

  /// The sums will be too large by `excess`. The results count from `zero`.
  HWY_INLINE Rectifier(const Rescaling& rescaling, int channel, int zero, int32_t excess = 0) {
    const Unsigned d;
    const auto load = [&](const std::vector<int32_t>& all)
                          HWY_ATTR { return hn::BitCast(d, hn::LoadU(Signed(), &all[channel])); };
    bias_ = hn::Sub(load(rescaling.biases), hn::Set(d, excess));
    shift_ = load(rescaling.shifts);
    even_factor_ = hn::ShiftLeft<1>(load(rescaling.mantissas));
    odd_factor_ = lowered(even_factor_);
    const auto offset = hn::Add(load(rescaling.offsets), hn::Shl(hn::Set(d, zero), shift_));
    const auto half = hn::Set(d, uint32_t{1} << 31);
    even_offset_ = hn::BitCast(Wide(), hn::OddEven(hn::DupEven(offset), half));
    odd_offset_ = hn::BitCast(Wide(), hn::OddEven(offset, half));
    high_ = hn::Set(d, rescaling.grid.high + zero);
  }

  HWY_INLINE hn::Vec<Unsigned> operator()(hn::Vec<Signed> sum) const {
    const Unsigned d;
    const auto biased = hn::BitCast(Signed(), hn::Add(hn::BitCast(d, sum), bias_));
    const auto value = hn::BitCast(d, hn::Max(biased, hn::Zero(Signed())));
    const auto even = hn::Add(hn::MulEven(value, even_factor_), even_offset_);
    const auto odd = hn::Add(hn::MulEven(lowered(value), odd_factor_), odd_offset_);
    return hn::Min(hn::Shr(hn::OddEven(hn::BitCast(d, odd), lowered(even)), shift_), high_);
  }

 private:
  using Wide = hn::Repartition<uint64_t, D>;

  /// The odd lanes, in the places of the even ones.
  template <class V>
  static HWY_INLINE hn::Vec<Unsigned> lowered(V lanes) {
    return hn::BitCast(Unsigned(), hn::ShiftRight<32>(hn::BitCast(Wide(), lanes)));
  }

  hn::Vec<Unsigned> bias_, shift_, even_factor_, odd_factor_, high_;
  hn::Vec<Wide> even_offset_, odd_offset_;
};
#endif

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
