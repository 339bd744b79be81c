#include "engine/problems/imitation.h"

#include <algorithm>

#include "engine/kernels/rows.h"

namespace hone {
namespace {

constexpr float kTemperature = 1.5;

class Distillation : public LossFunction {
 public:
  /// The square of the temperature keeps the gradient's size. The 4 sets what a strength of 1 means.
  Distillation(float beta, const ClassLayout& layout)
      : formula_{.loss = Loss::CrossEntropy,
                 .layout = layout,
                 .answers = Answers::OnePerPosition,
                 .beta = beta / kTemperature,
                 .factor = 4 * kTemperature * kTemperature,
                 .soft_targets = true} {}

  const LossFormula* formula() const override { return &formula_; }
  int64_t scratch_size() const override { return formula_.layout.classes; }

  SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                        float* scratch) const override {
    const ClassLayout& layout = formula_.layout;
    const float soft = formula_.beta;
    const float log_sum = softmax(values, soft, scratch, layout.classes);
    if (gradient) scale_into(scratch, scale * formula_.factor * soft, gradient, layout.classes, false);
    softmax(target, soft, scratch, layout.classes);
    if (gradient) scale_into(scratch, -scale * formula_.factor * soft, gradient, layout.classes, true);
    float loss = 0;
    for (int i = 0; i < layout.classes; ++i) loss += scratch[i] * (log_sum - soft * values[i]);
    return {formula_.factor * loss, layout.choice(values, 0, 0) == layout.choice(target, 0, 0) ? 1.0F : 0.0F};
  }

 private:
  LossFormula formula_;
};

}  // namespace

std::shared_ptr<const LossFunction> distillation_loss(const Objective& objective, const ClassLayout& layout) {
  return std::make_shared<Distillation>(objective.beta, layout);
}

}  // namespace hone
