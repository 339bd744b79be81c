// A search, as a value. A project keeps its latest in search.json.
#pragma once

#include "engine/model/fields.h"
#include "engine/model/graph.h"
#include "engine/problems/score.h"
#include "engine/settings/settings.h"

namespace hone {

/// A setting that the trials vary: between two numbers, or among some values.
struct Dimension {
  std::string setting;  ///< Its name.
  double low = 0;
  double high = 0;
  std::vector<std::string> choices;  ///< An empty one leaves the setting to Hone.
  std::string usual;                 ///< What the default recipe has.

  HONE_FIELDS(setting, low, high, choices, usual)
};

/// What one training of a trial scored on the samples that it held out.
struct FoldResult {
  /// Samples are dealt to so many piles by their groups, for tests that must not count related samples apart.
  static constexpr int kPiles = 128;

  int fold = 0;  ///< From 0.
  double score = NAN;
  double loss = NAN;
  std::vector<double> merits;  ///< Summed for each pile. Where answers are neither right nor wrong, minus the loss.
  std::vector<int64_t> counts;
  double kept = 1;     ///< How far into the main stage its kept epoch lies. 0 for one before that stage.
  double blended = 0;  ///< How far that epoch had gone back to the old weights.
  double seconds = 0;

  HONE_FIELDS(fold, score, loss, merits, counts, kept, blended, seconds)
};

enum class TrialState { Open, Stopped, Finished, Failed };
constexpr std::string_view names_of(TrialState) { return "open|stopped|finished|failed"; }

struct Trial {
  int run = 0;        ///< The number of its run in the project, which is that of its first fold.
  Settings settings;  ///< Those that it varies.
  TrialState state = TrialState::Open;
  int granted = 1;  ///< The folds that it may train so far.
  std::vector<FoldResult> results;
  std::vector<double> rungs;  ///< Without folds: its standing at each point where it could have been stopped.
  std::string problem;

  HONE_FIELDS(run, settings, state, granted, results, rungs, problem)
};

struct SearchState {
  uint64_t identity = 0;  ///< Of the model, the data and all that was asked but for the budget.
  int most_trials = 0;    ///< 0 for any number.
  double most_seconds = 0;
  int64_t most_bytes = 0;
  std::vector<std::string> bounds;  ///< As they were asked for.
  int folds = 1;                    ///< 1 for a validation split.
  uint64_t seed = 0;
  std::string headline;
  std::vector<Dimension> space;
  std::map<std::string, int64_t> bytes;  ///< Of the file, by the trial's precision.

  std::vector<Trial> trials;
  double seconds = 0;
  int winner = kNone;  ///< The index of the trial that `final_run` trains on all the data.
  int final_run = 0;
  bool finished = false;

  HONE_FIELDS(identity, most_trials, most_seconds, most_bytes, bounds, folds, seed, headline, space, bytes, trials,
              seconds, winner, final_run, finished)

  int64_t bytes_of(const Trial& trial) const;
  bool fits(const Trial& trial) const { return most_bytes == 0 || bytes_of(trial) <= most_bytes; }
  /// The trial's value of a setting, or the default recipe's.
  static std::string value_of(const Trial& trial, const Dimension& dimension);
};

Path search_file(const Path& project);
/// None if the project has had no search. Throws if the file is damaged.
std::optional<SearchState> read_search(const Path& project);
void write_search(const Path& project, const SearchState& search);

}  // namespace hone
