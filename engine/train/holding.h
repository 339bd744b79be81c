// Keeping what a detector knew of the classes that the data has no boxes of.
#pragma once

#include "engine/backends/executor.h"
#include "engine/train/training.h"

namespace hone {

/// The training examples, followed by the old ones and by so many pictures of clutter. Those without targets of
/// their own show none of the data's classes, so that a new class learns to keep quiet away from the field.
Examples with_counterexamples(Examples train, const Examples& old, int clutter, uint64_t seed);

/// Runs the model from before training on each batch, for the loss to hold the tuned one to: see Problem::hold().
class Holding {
 public:
  /// `plan` is that of the executor which is to train.
  Holding(const Training& training, const Plan& plan, float strength);

  void add_targets(Batch& batch);

 private:
  const Problem& problem_;
  float strength_;
  Executor executor_;
  Batch batch_;
};

}  // namespace hone
