#pragma once

#include "engine/model/error.h"
#include "engine/train/evaluation.h"
#include "engine/train/feed.h"
#include "engine/train/holding.h"
#include "engine/train/optimizer.h"
#include "engine/train/rehearsal.h"
#include "engine/train/tally.h"
#include "engine/train/training.h"

namespace hone {

/// A loss was not finite. The message names the operator.
struct Diverged : Error {
  using Error::Error;
};

/// Gives the graph any batch norm that the stage restores, and returns the operators that then train.
std::vector<int> restore_for(const Stage& stage, Graph& graph);

/// The plan for a stage of `graph`, which is `training`'s with other weights. It has any batch norm that the stage
/// restores, but not yet its estimates.
Plan plan_stage(const Training& training, const Graph& graph, const Stage& stage);

/// The tensors at which a stage's frozen front is cached, or none if its inputs vary, or it is too small or too
/// large.
std::vector<int> cached_frontier(const Training& training, const Plan& plan, const Stage& stage);

/// Takes steps with one set of trainable operators.
class Stepper {
 public:
  /// First runs all examples through a frozen front, where cached_frontier() has one.
  Stepper(const Training& training, const Graph& graph, const Stage& stage, const Moments& moments = {},
          const Progress& progress = {});

  /// Trains on these samples of the dataset, and returns the batch with its losses. Throws Diverged before the
  /// update. Idle threads begin to read the `next` samples, so any that are given must be the next step's, with the
  /// same `random`.
  const Batch& step(std::span<const int> samples, const Random& random, float learning_rate,
                    std::span<const int> next = {});
  /// In place of steps, as Method describes. Each returns the losses of the new weights on training samples.
  Tally solve(int copies, const Progress& progress);
  Tally blend(float share);

  /// The weights as they are, with any batch norm folded.
  Graph current() const;

  /// The weights that the epoch so far has come to, rounded if the stage rounds them.
  Graph result() const;
  /// See Sample::lasting.
  void set_lasting(const Random& random) { train_.set_lasting(random); }
  void begin_epoch() { epoch_steps_ = 0; }
  /// Of result(), on the validation examples. Throws Diverged, also if the last update ruined the last batch's
  /// loss.
  Evaluation validate(const Progress& progress);

  Executor& executor() { return executor_; }
  Moments moments() const;

 private:
  Plan prepare(const Stage& stage, bool resumed, const Progress& progress);
  Executor load(const Plan& plan) const;
  void check(const Batch& batch, const Executor& executor, const Feed& feed, std::span<const int> samples,
             const std::optional<Random>& random) const;

  const Training& training_;
  Graph start_;  ///< As the stage found it, without restored batch norm.
  bool augment_;
  std::vector<WeightStorage> storage_;
  Feed train_;
  Feed validation_;
  Executor executor_;
  Updater updater_;
  Batch batch_;
  std::optional<Batch> next_batch_;  ///< See Plan::reads_ahead().
  std::vector<int> next_samples_;
  std::optional<Filling> ahead_;
  std::optional<Rehearsal> rehearsal_;
  std::optional<Holding> holding_;
  bool averages_;
  int64_t epoch_steps_;
  std::vector<int> last_samples_;
  std::optional<Random> last_random_;
};

}  // namespace hone
