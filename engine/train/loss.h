#pragma once

#include <span>

#include "engine/plan/plan.h"

namespace hone {

/// One sample of the tensor that a loss reads: `classes` values, `inner` apart, at each of outer x inner positions.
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

struct SampleLoss {
  float loss = 0;
  float accuracy = 0;  ///< The share of positions where the prediction's class is the target's.
};

/// An objective's loss on one sample at a time.
class LossFunction {
 public:
  /// `class_weights` multiply the loss of each class, or are empty.
  LossFunction(const Objective& objective, const ClassLayout& layout, std::vector<float> class_weights = {});

  const Objective& objective() const { return objective_; }
  const ClassLayout& layout() const { return layout_; }
  int64_t scratch_size() const { return layout_.classes; }

  /// Unless `gradient` is null, writes there the loss's gradient times `scale`.
  SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                        float* scratch) const;

  int predicted_class(const float* values, int64_t position) const;
  /// kNone where a target of a cross-entropy is all zeros, which leaves the position out.
  int true_class(const float* target, int64_t position) const;
  /// For a cross-entropy, the classes' probabilities at a position; otherwise the values there.
  std::vector<float> probabilities(const float* values, int64_t position) const;

 private:
  float cross_entropy(const float* logits, const float* target, float* gradient, float scale, float* scratch) const;
  float elementwise(const float* values, const float* target, float* gradient, float scale) const;
  float weight_of(const float* target, int64_t position) const;
  float accuracy(const float* values, const float* target) const;

  Objective objective_;
  ClassLayout layout_;
  std::vector<float> class_weights_;
};

}  // namespace hone
