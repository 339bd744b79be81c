#include "engine/runs/best_run.h"

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"

namespace hone {
namespace {

bool has_score(const Run& run) { return run.score.measured(); }

/// What keeps a run's score from being compared with the latest's, or nothing.
std::string_view difference(const Run& run, const Run& latest) {
  const bool same_samples =
      run.data_and_split == latest.data_and_split || (!run.scored_on.empty() && run.scored_on == latest.scored_on);
  if (!same_samples || run.basis != latest.basis) return "was scored on other samples";
  if (run.headline != latest.headline) return "has another metric";
  const std::initializer_list<const Setting*> of_loss{&keys::loss, &keys::loss_at, &keys::loss_weights,
                                                      &keys::label_smoothing, &keys::class_weights};
  const auto differs = [&](const Setting* setting) {
    return run.chosen.text(*setting) != latest.chosen.text(*setting);
  };
  return run.headline == "loss" && std::ranges::any_of(of_loss, differs) ? "has another loss" : "";
}

}  // namespace

BestRun find_best_run(const Project& project) {
  const auto latest = std::find_if(project.runs.rbegin(), project.runs.rend(), has_score);
  require(latest != project.runs.rend(), "no run of the project {} has finished an epoch. Train first",
          project.folder.string());
  BestRun best{*latest};
  for (const Run& run : project.runs) {
    if (!run.problem.empty()) best.notes.push_back(fmt::format("Run {} is left out: {}.", run.number, run.problem));
    if (!has_score(run)) continue;
    if (const std::string_view cause = difference(run, *latest); !cause.empty()) {
      best.notes.push_back(fmt::format("{} is left out, since it {} than the latest. To export it, give {}.",
                                       run.name, cause, run.folder.string()));
    } else if (beats(run.score, best.run.score, latest->headline)) {
      best.run = run;
    }
  }
  return best;
}

}  // namespace hone
