#include "engine/project/best_run.h"

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"

namespace hone {
namespace {

bool scored(const Run& run) { return !std::isnan(run.score.loss); }

/// A score on training data is no match for one on validation data.
bool validated(const Run& run) { return run.settings.has("val") || run.settings.real("val-split") != 0; }

/// What keeps two runs' scores from being compared, or nothing.
std::string_view difference(const Run& one, const Run& other) {
  if (one.data_hash != other.data_hash) return "other data";
  const auto differs = [&](const char* name) { return one.chosen.text(name) != other.chosen.text(name); };
  const bool by_loss = std::isnan(one.score.accuracy) || std::isnan(other.score.accuracy);
  const auto measures = {"loss", "loss-at", "loss-weights", "label-smoothing", "class-weights"};
  return by_loss && std::ranges::any_of(measures, differs) ? "another loss" : "";
}

}  // namespace

BestRun find_best_run(const Project& project) {
  const auto latest = std::find_if(project.runs.rbegin(), project.runs.rend(), scored);
  require(latest != project.runs.rend(), "no run of the project {} has finished an epoch. Train first",
          project.folder.string());
  const auto merit = [](const Run& run) {
    return std::tuple(validated(run), std::isnan(run.score.accuracy) ? 0 : run.score.accuracy, -run.score.loss);
  };
  BestRun best{*latest};
  for (const Run& run : project.runs) {
    if (!run.problem.empty()) best.notes.push_back(fmt::format("Run {} is left out: {}.", run.number, run.problem));
    if (!scored(run)) continue;
    if (const std::string_view cause = difference(run, *latest); !cause.empty()) {
      best.notes.push_back(fmt::format("{} is left out, since it had {} than the latest. To export it, give {}.",
                                       run.name, cause, run.folder.string()));
    } else if (merit(run) > merit(best.run)) {
      best.run = run;
    }
  }
  return best;
}

}  // namespace hone
