#pragma once

#include "engine/backends/executor.h"
#include "engine/train/recipe.h"

namespace hone {

/// An optimizer's memory, laid out like the parameters.
struct Moments {
  int64_t steps = 0;
  std::vector<float> first;
  std::vector<float> second;
  std::vector<float> epoch_sum;  ///< Of the parameters after each step of the epoch, where a stage averages them.
  int64_t epoch_steps = 0;
  /// The parameters themselves, where batch norm is restored. The folded weights do not tell them.
  std::vector<float> unfolded;
};

/// Applies an optimizer to an executor's parameters. The executor holds the moments.
class Updater {
 public:
  /// `moments` are those of an earlier Updater of the same plan, or empty.
  Updater(const Optimizer& optimizer, Executor& executor, const Moments& moments = {});

  /// Takes one step along the gradients of the last batch.
  void step(float learning_rate);
  Moments moments() const;

 private:
  Optimizer optimizer_;
  Executor& executor_;
  int64_t steps_;
};

}  // namespace hone
