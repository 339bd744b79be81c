#include "engine/jobs/search/trial.h"

#include <algorithm>

#include "engine/export/file_scores.h"
#include "engine/model/error.h"
#include "engine/runs/project.h"
#include "engine/runs/spec_file.h"

namespace hone {
namespace {

/// How many of a stage's epochs lead up to the kept one.
double kept_epochs(const Recipe& recipe, const Stage& stage, const Outcome& outcome) {
  return static_cast<double>(std::ranges::count_if(outcome.curves.epochs, [&](const EpochPoint& point) {
    return point.stage == &stage - recipe.stages.data() && point.epoch > 0 && point.epoch <= outcome.kept_epoch;
  }));
}

/// The score is that of the file which the training would write.
FoldResult score_trial(const Setup& setup, const Outcome& outcome) {
  Calibration calibration;
  const std::optional<Task> file = task_for_weights(setup, outcome.graph, calibration, {});
  const Evaluation found =
      file ? evaluate_written(setup, *file, outcome, {}) : evaluate(setup, outcome.graph, setup.validation);
  const Recipe& recipe = setup.spec.recipe;
  const Stage &main = recipe.main_stage(), &last = recipe.stages.back();
  FoldResult result{
      .score = found.score[setup.headline()],
      .loss = found.score.loss,
      .merits = std::vector<double>(FoldResult::kPiles),
      .counts = std::vector<int64_t>(FoldResult::kPiles),
      .kept = kept_epochs(recipe, main, outcome) / std::max(1, main.epochs),
      .blended = last.method == Method::Blend ? kept_epochs(recipe, last, outcome) / (last.epochs + 1) : 0};
  require(std::isfinite(result.score), "its held-out samples give no {}", metric_title(setup.headline()));
  const Dataset& dataset = *setup.validation.dataset;
  for (const SampleResult& sample : found.outputs.front().samples) {
    const uint64_t group = dataset.groups.empty() ? dataset.hashes[sample.sample] : dataset.groups[sample.sample];
    const double merit = setup.headline() == "loss" ? -sample.loss : sample.merit;
    result.merits[group % FoldResult::kPiles] += std::isnan(merit) ? 0 : merit;
    ++result.counts[group % FoldResult::kPiles];
  }
  return result;
}

/// Follows a training, and asks at each rung whether it is to go on.
class RungWatch {
 public:
  RungWatch(const Work& work, const CallDesk& desk) : work_(work), desk_(desk) {}

  bool goes_on(const Snapshot& snapshot, const std::string& headline) {
    for (const EpochPoint& point : snapshot.added.epochs) {
      if (point.epoch == 0 || work_.folds > 1) continue;
      recent_.push_back(headline == "loss" ? -point.validation.loss : point.validation[headline]);
      const bool due =
          rung_ < std::ssize(Scheduler::kRungs) && point.step < snapshot.steps &&
          static_cast<double>(point.step) >= Scheduler::kRungs[rung_] * static_cast<double>(snapshot.steps);
      if (!due) continue;
      // One epoch's score swings widely while the rate is high.
      const double standing = std::ranges::max(std::span(recent_).last(std::min<size_t>(3, recent_.size())));
      if (!desk_({DeskCall::Kind::Rung, work_, rung_++, standing}).goes_on) return false;
    }
    return true;
  }

 private:
  const Work& work_;
  const CallDesk& desk_;
  int rung_ = 0;
  std::vector<double> recent_;
};

FineTune job_for(const std::shared_ptr<const Setup>& base, const Path& project, const Work& work) {
  FineTune job{.settings = settings_of_trial(base->settings, work.settings), .ready = base};
  if (work.folds > 1) {
    job.settings.set(keys::folds, std::to_string(work.folds));
    job.settings.set(keys::fold, std::to_string(work.fold + 1));
  }
  if (work.fold > 0) return job;
  const Path run = run_path(project, work.run);
  require(is_directory(run), "the folder {} is missing. Every rank must see the project", run.string());
  (has_spec(run) && is_run(run) ? job.resumed : job.claimed) = run;
  return job;
}

}  // namespace

Settings settings_of_trial(const Settings& given, const Settings& varied) {
  Settings settings =
      given.only([](const Setting& setting) { return &setting != &keys::test && &setting != &keys::test_targets; });
  for (const Setting* setting : varied.given()) settings.set(*setting, varied.text(*setting));
  return settings;
}

void run_trial(const std::shared_ptr<const Setup>& base, const Path& project, const Work& work,
               const CallDesk& desk, const Controls& controls, const Progress& progress) {
  using enum DeskCall::Kind;
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const std::string title = fmt::format("Trial {}", work.trial + 1);
  const std::string activity = work.folds > 1 ? fmt::format("{}, fold {}", title, work.fold + 1) : title;
  Controls own;
  RungWatch watch(work, desk);
  const FineTuneEvents events{.progress =
                                  [&](std::string_view, size_t, size_t) {
                                    if (controls.stopped()) own.stop();
                                  },
                              .started =
                                  [&](const Path& run) {
                                    if (!run.empty()) rename_run(run, title);
                                  },
                              .observer =
                                  [&](const Snapshot& snapshot) {
                                    if (controls.stopped() || (work.seconds > 0 && seconds() > work.seconds) ||
                                        (!own.stopped() && !watch.goes_on(snapshot, base->headline())))
                                      own.stop();
                                    if (progress) progress(activity, snapshot.step, snapshot.steps + 1);
                                  }};
  DeskCall end{Finished, work};
  try {
    const FineTuned trained = fine_tune(job_for(base, project, work), own, events);
    require(trained.outcome.ending != Ending::Diverged, "{}", trained.outcome.message);
    if (trained.outcome.ending == Ending::Stopped) end.kind = controls.stopped() ? GivenBack : Stopped;
    if (end.kind == Finished) end.result = score_trial(*trained.setup, trained.outcome);
    end.result.seconds = seconds();
  } catch (const Error& error) {
    std::tie(end.kind, end.problem) = std::pair(Failed, error.what());
  }
  desk(end);
}

}  // namespace hone
