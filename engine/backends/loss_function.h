#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

namespace hone {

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
