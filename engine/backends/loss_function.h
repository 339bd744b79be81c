#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/settings/choices.h"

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

/// What one answer is, where answers can be right or wrong.
enum class Answers {
  None,
  /// One class at each position. Among several positions, one without a class has a target of all zeros or, if it
  /// has a single value, of -1. It adds no loss and no gradient.
  OnePerPosition,
  OnePerValue,  ///< Each value says by itself whether its label holds.
};

/// One of the usual losses as plain values, from which a device can compute it. docs/training.md has the formulas.
struct LossFormula {
  Loss loss = Loss::MeanSquared;
  ClassLayout layout;
  Answers answers = Answers::None;
  std::vector<float> class_weights;  ///< Empty, or a factor for the loss of each class or label.
  float beta = 1;                    ///< The factor of the logits in a softmax.
  float smoothing = 0;
  float factor = 1;           ///< Of the whole loss.
  bool soft_targets = false;  ///< Whether the targets are logits too, and go through the same softmax.

  int64_t answer_count() const { return answers == Answers::OnePerValue ? layout.size() : layout.positions(); }
};

struct SampleLoss {
  float loss = 0;
  /// The share of the sample's answers that are right. Not-a-number where answers are neither right nor wrong.
  float accuracy = NAN;
  /// How much that share counts among other samples: less than 1 for a mask with pixels that have no class.
  float judged = 1;
};

/// The loss of one of a plan's objectives, as the executor calls it: on one sample at a time, from several threads.
class LossFunction {
 public:
  virtual ~LossFunction() = default;

  /// Null for a loss that only the processor can compute.
  virtual const LossFormula* formula() const { return nullptr; }
  /// The floats of working memory that a call needs.
  virtual int64_t scratch_size() const = 0;
  /// `values`, `target` and `gradient` each have the size of the objective's tensor, and of any that are joined
  /// to it, but for Objective::target_floats. Unless `gradient` is null,
  /// writes there the loss's gradient times `scale`.
  virtual SampleLoss operator()(const float* values, const float* target, float* gradient, float scale,
                                float* scratch) const = 0;
};

/// One for each of a plan's objectives() that is not joined to another.
using Losses = std::vector<std::shared_ptr<const LossFunction>>;

}  // namespace hone
