#pragma once

#include <set>

#include <array>
#include "engine/search/search_state.h"

namespace hone {

/// One training: a trial on one of its folds.
struct Work {
  int trial = 0;
  int fold = 0;
  int folds = 1;
  int run = 0;
  Settings settings;
  double seconds = 0;  ///< After which it is to be given up. 0: never.

  HONE_FIELDS(trial, fold, folds, run, settings, seconds)
};

/// Asynchronous successive halving. At each rung a trial goes on only if it is in the better half of those that
/// have reached that rung so far, so no worker waits for another. With folds, the rungs lie after 1, 2, 4 and so on
/// of them. Without, they lie within the training. The default recipe always goes on.
class Scheduler {
 public:
  /// Without folds, the rungs lie at these shares of the training's steps.
  static constexpr std::array kRungs{1.0 / 3, 2.0 / 3};

  /// `add_run` gives the number of a new run.
  Scheduler(SearchState& search, std::function<int()> add_run) : search_(search), add_run_(std::move(add_run)) {}

  /// None if there is nothing to do just now.
  std::optional<Work> next();
  /// Whether results are still to come, which may lead to more work.
  bool busy() const { return !under_way_.empty(); }

  /// Whether the training goes on. A higher standing is a better one.
  bool passes(int trial, int rung, double standing);
  /// Each ends a piece of work.
  void finish(const Work& work, FoldResult result);
  void end_trial(const Work& work, TrialState state, std::string problem = {});
  void give_back(const Work& work) { under_way_.erase({work.trial, work.fold}); }

  /// Once there is nothing left to do: stops the trials that were never promoted.
  void close();

 private:
  /// Whether it is the default recipe, or stands in for one whose file is too large.
  bool is_reference(int trial) const { return trial == 0 || (trial == 1 && !search_.fits({})); }
  /// Without the time that the last training needs.
  double seconds_left() const;
  bool earns_promotion(int trial) const;
  std::optional<Work> next_of(int trial);

  SearchState& search_;
  std::function<int()> add_run_;
  std::set<std::pair<int, int>> under_way_;
};

}  // namespace hone
