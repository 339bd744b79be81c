// The losses that problems share: cross-entropies, and errors value by value.
#pragma once

#include "engine/backends/loss_function.h"
#include "engine/plan/plan.h"

namespace hone {

/// One sample of the tensor that a loss reads. It has outer x inner positions, such as the pixels of a mask, and at
/// each of them `classes` values that lie `inner` apart.
struct ClassLayout {
  int64_t outer = 1;
  int classes = 1;
  int64_t inner = 1;

  int64_t positions() const { return outer * inner; }
  int64_t size() const { return positions() * classes; }
  /// Where a position's first class lies.
  int64_t start(int64_t position) const { return position / inner * classes * inner + position % inner; }
  /// The index of a position's largest value. A single value means class 1 above `threshold`, and else class 0.
  int choice(const float* values, int64_t position, float threshold) const;
};

ClassLayout class_layout(const Plan& plan, const Objective& objective);

/// What one answer is, where answers can be right or wrong.
enum class Answers {
  None,
  /// One class at each position. Among several positions, one without a class has a target of all zeros or, if it
  /// has a single value, of -1. It adds no loss and no gradient.
  OnePerPosition,
  OnePerValue,  ///< Each value says by itself whether its label holds.
};

/// An objective's loss. It also reads answers from values, so that its accuracy and a problem's predictions agree.
class StandardLoss : public LossFunction {
 public:
  /// `class_weights` is empty, or has a factor for the loss of each class or label.
  StandardLoss(Objective objective, const ClassLayout& layout, Answers answers = Answers::None,
               std::vector<float> class_weights = {});

  int64_t scratch_size() const override { return layout_.classes; }
  SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                        float* scratch) const override;

  /// Above this, a value by itself says yes: 0 for a logit, and a half for an estimate of the target.
  float threshold() const { return objective_.on_logits() ? 0 : 0.5F; }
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

  Objective objective_;
  ClassLayout layout_;
  Answers answers_;
  std::vector<float> class_weights_;
};

/// The losses of a plan's objectives where no problem says more, as for timing a step.
Losses standard_losses(const Plan& plan);

}  // namespace hone
