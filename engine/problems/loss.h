// The losses that problems share: cross-entropies, and errors value by value.
#pragma once

#include "engine/backends/loss_function.h"
#include "engine/plan/plan.h"

namespace hone {

ClassLayout class_layout(const Plan& plan, const Objective& objective);

/// An objective's loss. It also reads answers from values, so that its accuracy and a problem's predictions agree.
class StandardLoss : public LossFunction {
 public:
  /// `class_weights` is empty, or has a factor for the loss of each class or label.
  StandardLoss(const Objective& objective, const ClassLayout& layout, Answers answers = Answers::None,
               std::vector<float> class_weights = {});

  const LossFormula* formula() const override { return &formula_; }
  int64_t scratch_size() const override { return formula_.layout.classes; }
  SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                        float* scratch) const override;

  /// Above this, a value by itself says yes: 0 for a logit, and a half for an estimate of the target.
  float threshold() const { return threshold_; }
  int predicted_class(const float* values, int64_t position) const;
  /// kNone for a position without a class.
  int true_class(const float* target, int64_t position) const;
  /// For a cross-entropy, the classes' probabilities at a position; otherwise the values there.
  std::vector<float> probabilities(const float* values, int64_t position) const;

 private:
  float cross_entropy(const float* logits, const float* target, float* gradient, float scale, float* scratch) const;
  /// The mean of `term(value, target)` over a sample, with each value's weight.
  template <class Function>
  float weighted_mean(const float* values, const float* target, float* gradient, float scale, Function term) const;
  float elementwise(const float* values, const float* target, float* gradient, float scale) const;
  float weight_at(const float* target, int64_t position) const;
  void judge(const float* values, const float* target, SampleLoss& result) const;

  LossFormula formula_;
  float threshold_;
};

/// The losses of a plan's objectives where no problem says more, as for timing a step.
Losses standard_losses(const Plan& plan);

}  // namespace hone
