// What the trials' results come to.
#pragma once

#include "engine/search/search_state.h"

namespace hone {

/// A trial's results on some of the folds, pooled.
struct Standing {
  Score score;  ///< The loss and the search's headline.
  size_t samples = 0;
  int folds = 0;
  double low = NAN;  ///< The 95% interval of the headline.
  double high = NAN;
};

/// On those that it has of its first `folds`.
Standing standing_of(const SearchState& search, const Trial& trial, int folds = INT32_MAX);

/// The headline's value, for a trial that was stopped before any result that at its last rung. May be not a number.
double shown_score(const SearchState& search, const Trial& trial);

/// The index of the best finished trial whose file is small enough, or kNone. An earlier one wins a tie.
int best_trial(const SearchState& search);

/// The finished trials that no smaller or equal file beats, from the smallest.
std::vector<int> size_front(const SearchState& search);

/// The best trial against the default recipe, on the same samples.
struct Lead {
  double gain = 0;
  /// The chance that the best of so many trials leads by as much if none is any better: from flipping the signs of
  /// the piles' differences at random, with Bonferroni's correction.
  double p_value = 1;

  bool is_real() const { return p_value < 0.05; }
};
Lead lead_of(const SearchState& search, int trial);

/// The best trial, its score and whether its lead is more than noise, a sentence each.
std::vector<std::string> describe_verdict(const SearchState& search);

}  // namespace hone
