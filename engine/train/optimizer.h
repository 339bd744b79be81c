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

/// Applies an optimizer to an executor's parameters.
class Updater {
 public:
  /// `moments` are those of an earlier Updater of the same plan, or empty.
  Updater(const Optimizer& optimizer, const Plan& plan, const Moments& moments = {});

  /// Sums the lanes' gradients of the last batch, in a fixed order, and takes one step.
  void step(Executor& executor, float learning_rate);
  Moments moments() const;

 private:
  /// Adds all lanes into the first, and returns the norm of the sum.
  double merge_lanes(const Executor& executor);

  Optimizer optimizer_;
  int64_t steps_;
  Buffer first_;
  Buffer second_;
  std::vector<double> squares_;  ///< For each thread.
};

}  // namespace hone
