#include "engine/kernels/update.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/update.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {

void ApplyUpdate(Update update, UpdateArrays arrays, int64_t begin, int64_t end) {
  const Full d;
  for (int64_t i = begin; i < end; i += kLanes<Full>) {
    auto sum = hn::Zero(d);
    for (const float* lane : arrays.gradients) sum = hn::Add(sum, hn::Load(d, lane + i));
    const auto weight = hn::Load(d, arrays.weights + i);
    const auto gradient =
        hn::MulAdd(sum, hn::Set(d, update.gradient_scale), hn::Mul(weight, hn::Set(d, update.l2)));
    auto first = hn::Load(d, arrays.first_moments + i);
    first = update.adam ? hn::MulAdd(hn::Sub(gradient, first), hn::Set(d, 1 - update.beta1), first)
                        : hn::MulAdd(first, hn::Set(d, update.beta1), gradient);
    hn::Store(first, d, arrays.first_moments + i);
    auto direction = first;
    if (update.adam) {
      auto second = hn::Load(d, arrays.second_moments + i);
      second = hn::MulAdd(hn::MulSub(gradient, gradient, second), hn::Set(d, 1 - update.beta2), second);
      hn::Store(second, d, arrays.second_moments + i);
      direction = hn::Div(first, hn::Add(hn::Sqrt(second), hn::Set(d, update.epsilon)));
    }
    hn::Store(hn::NegMulAdd(direction, hn::Set(d, update.rate), hn::Mul(weight, hn::Set(d, update.keep))), d,
              arrays.weights + i);
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(ApplyUpdate);

void apply_update(const Update& update, const UpdateArrays& arrays, int64_t begin, int64_t end) {
  HWY_DYNAMIC_DISPATCH(ApplyUpdate)(update, arrays, begin, end);
}

}  // namespace hone
#endif
