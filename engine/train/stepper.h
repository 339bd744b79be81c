#pragma once

#include "engine/model/error.h"
#include "engine/train/feed.h"
#include "engine/train/optimizer.h"
#include "engine/train/tally.h"
#include "engine/train/training.h"

namespace hone {

/// A loss was not finite. The message names the operator.
struct Diverged : Error {
  using Error::Error;
};

/// The plan for a stage of `graph`, which is `training`'s with other weights.
Plan plan_stage(const Training& training, const Graph& graph, const Stage& stage);

/// The tensors at which a stage's frozen front is cached, or none if it is augmented, too small or too large.
std::vector<int> cached_frontier(const Training& training, const Plan& plan, bool augment);

/// Takes steps with one set of trainable operators.
class Stepper {
 public:
  /// First runs all examples through a frozen front, where cached_frontier() has one.
  Stepper(const Training& training, const Graph& graph, const Stage& stage, const Moments& moments = {},
          const Progress& progress = {});

  /// Trains on these samples of the dataset, and returns the batch with its losses. Throws Diverged before the
  /// update.
  const Batch& step(std::span<const int> samples, const Random& random, float learning_rate);
  /// The weights that the epoch so far has come to, rounded if the stage rounds them.
  Graph result() const;
  void begin_epoch() { epoch_steps_ = 0; }
  /// Of result(), on the validation examples. Throws Diverged, also if the last update ruined the last batch's
  /// loss.
  Score validate(const Progress& progress);

  Executor& executor() { return executor_; }
  Moments moments() const;

 private:
  Plan prepare(const Graph& graph, const Stage& stage, const Progress& progress);
  Executor load(const Plan& plan) const;
  void check(const Batch& batch, const Executor& executor, const Feed& feed, std::span<const int> samples,
             const std::optional<Random>& random) const;

  const Training& training_;
  bool augment_;
  std::vector<WeightStorage> storage_;
  Feed train_;
  Feed validation_;
  Executor executor_;
  Updater updater_;
  Batch batch_;
  Buffer epoch_sum_;  ///< Empty unless the stage averages.
  int64_t epoch_steps_;
  std::vector<int> last_samples_;
  std::optional<Random> last_random_;
};

}  // namespace hone
