// Tries settings around the default recipe, and trains the best on all the data.
#pragma once

#include "engine/jobs/fine_tune.h"
#include "engine/search/search_state.h"

namespace hone {

struct Search {
  Settings settings;  ///< Those of a run. Each is fixed for every trial.
  Path project;
  Path output;  ///< May be empty.
  /// The search ends at whichever comes first. With neither, it keeps the budget that it had, or has kUsualTrials.
  int trials = 0;
  double minutes = 0;
  int64_t most_bytes = 0;
  std::vector<std::string> bounds;  ///< See parse_bound().
  /// The project's last search is carried on if it is the same one and has not finished. With this, it must be the
  /// same, may have finished, and lends its bounds and its limit on the size.
  bool resume = false;
  std::shared_ptr<const Setup> ready;  ///< May lend its data.
  Group* group = nullptr;              ///< Its ranks share the trainings out. All must see the project's folder.

  static constexpr int kUsualTrials = 10;
};

/// Each may be empty. Only a group's first rank calls them.
struct SearchEvents {
  Progress progress;
  std::function<void(const Setup& base, const SearchState&)> began;
  std::function<void(const SearchState&, int trial)> trained;  ///< After each fold. Perhaps on another thread.
  std::function<void(const SearchState&)> decided;             ///< Before the winner is trained again.
};

struct Searched {
  SearchState state;  ///< Not finished if the controls have stopped it.
  /// The winner's last training. Its report has the winner's held-out score, since that training holds nothing out.
  FineTuned last;
};

/// Of the controls, only stop() counts.
Searched search(const Search& job, Controls& controls, const SearchEvents& events = {});

}  // namespace hone
