#include "engine/problems/imitation.h"

#include <algorithm>

#include "engine/kernels/rows.h"

namespace hone {
namespace {

class Distillation : public LossFunction {
 public:
  Distillation(float beta, const ClassLayout& layout) : beta_(beta), layout_(layout) {}

  int64_t scratch_size() const override { return layout_.classes; }

  SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                        float* scratch) const override {
    constexpr float kTemperature = 1.5;
    // The square of the temperature keeps the gradient's size. The factor sets what a strength of 1 means.
    constexpr float kWeight = 4 * kTemperature * kTemperature;
    const float soft = beta_ / kTemperature;
    const float log_sum = softmax(values, soft, scratch, layout_.classes);
    if (gradient) scale_into(scratch, scale * kWeight * soft, gradient, layout_.classes, false);
    softmax(target, soft, scratch, layout_.classes);
    if (gradient) scale_into(scratch, -scale * kWeight * soft, gradient, layout_.classes, true);
    float loss = 0;
    for (int i = 0; i < layout_.classes; ++i) loss += scratch[i] * (log_sum - soft * values[i]);
    return {kWeight * loss, layout_.choice(values, 0, 0) == layout_.choice(target, 0, 0) ? 1.0F : 0.0F};
  }

 private:
  float beta_;
  ClassLayout layout_;
};

}  // namespace

std::shared_ptr<const LossFunction> distillation_loss(const Objective& objective, const ClassLayout& layout) {
  return std::make_shared<Distillation>(objective.beta, layout);
}

}  // namespace hone
