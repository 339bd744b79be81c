#include "engine/search/scheduler.h"

#include <algorithm>

#include "engine/search/space.h"
#include "engine/search/standings.h"

namespace hone {

double Scheduler::seconds_left() const {
  if (search_.most_seconds == 0) return INFINITY;
  constexpr double kForAllSamples = 1.3;
  const int best = best_trial(search_);
  const double last = best == kNone ? 0 : kForAllSamples * search_.trials[best].results.front().seconds;
  return search_.most_seconds - search_.seconds - last;
}

bool Scheduler::earns_promotion(int index) const {
  const Trial& trial = search_.trials[index];
  const Standing own = standing_of(search_, trial, trial.granted);
  if (own.folds < trial.granted) return false;
  int rivals = 0, ahead = 0;
  for (const Trial& other : search_.trials) {
    const Standing standing = standing_of(search_, other, trial.granted);
    if (standing.folds < trial.granted || !search_.fits(other)) continue;
    ++rivals;
    ahead += beats(standing.score, own.score, search_.headline);
  }
  return ahead < rivals / 2;
}

std::optional<Work> Scheduler::next_of(int index) {
  Trial& trial = search_.trials[index];
  const bool timed = !is_reference(index) && search_.most_seconds > 0;
  if (trial.state != TrialState::Open || (timed && seconds_left() <= 0)) return std::nullopt;
  if (is_reference(index)) {
    trial.granted = search_.folds;
  } else if (earns_promotion(index)) {
    trial.granted = std::min(2 * trial.granted, search_.folds);
  }
  for (int fold = 0; fold < trial.granted; ++fold) {
    if (std::ranges::count(trial.results, fold, &FoldResult::fold) == 0 && under_way_.emplace(index, fold).second)
      return Work{index, fold, search_.folds, trial.run, trial.settings, timed ? seconds_left() : 0};
  }
  return std::nullopt;
}

std::optional<Work> Scheduler::next() {
  const auto count = static_cast<int>(search_.trials.size());
  if (count > 0 && search_.trials[0].state == TrialState::Failed) return std::nullopt;
  for (int index = 0; index < count; ++index) {
    if (std::optional<Work> work = next_of(index)) return work;
  }
  // A trial that cannot finish would only take time from the last training.
  double usual_seconds = 0;
  for (const FoldResult& result : count > 0 ? search_.trials[0].results : std::vector<FoldResult>())
    usual_seconds += result.seconds;
  const bool has_room = search_.most_trials == 0 || count < search_.most_trials;
  const bool has_choice = count == 0 || !search_.space.empty();
  if (!has_room || !has_choice || (!is_reference(count) && seconds_left() <= usual_seconds)) return std::nullopt;
  search_.trials.push_back({add_run_(), draw_trial(search_, count)});
  return next_of(count);
}

bool Scheduler::passes(int index, int rung, double standing) {
  std::vector<double>& rungs = search_.trials[index].rungs;
  // A resumed training comes by the rungs that it has passed.
  if (rung < std::ssize(rungs)) return true;
  rungs.push_back(standing);
  int rivals = 0, ahead = 0;
  for (const Trial& other : search_.trials) {
    if (rung >= std::ssize(other.rungs) || !search_.fits(other)) continue;
    ++rivals;
    ahead += other.rungs[rung] > standing;
  }
  return is_reference(index) || 2 * ahead < rivals || rivals < 3;
}

void Scheduler::finish(const Work& work, FoldResult result) {
  give_back(work);
  Trial& trial = search_.trials[work.trial];
  result.fold = work.fold;
  trial.results.push_back(std::move(result));
  if (std::ssize(trial.results) == search_.folds) trial.state = TrialState::Finished;
}

void Scheduler::end_trial(const Work& work, TrialState state, std::string problem) {
  give_back(work);
  search_.trials[work.trial].state = state;
  search_.trials[work.trial].problem = std::move(problem);
}

void Scheduler::close() {
  for (Trial& trial : search_.trials) {
    if (trial.state == TrialState::Open) trial.state = TrialState::Stopped;
  }
}

}  // namespace hone
