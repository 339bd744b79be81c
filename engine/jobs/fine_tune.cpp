#include "engine/jobs/fine_tune.h"

#include <QDir>
#include <QTemporaryDir>

#include "engine/backends/registry.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/conclude.h"
#include "engine/jobs/devices.h"
#include "engine/jobs/prepare.h"
#include "engine/jobs/ranks.h"
#include "engine/kernels/threads.h"
#include "engine/runs/checkpoint_files.h"
#include "engine/runs/open_run.h"
#include "engine/runs/run_folder.h"
#include "engine/runs/spec_file.h"
#include "engine/setup/further_data.h"
#include "engine/setup/load_data.h"
#include "engine/train/trainer.h"

namespace hone {
namespace {

/// A run of version 1 that has no checkpoint has nothing to carry on, and begins again.
bool carries_on(const Path& run) { return !run.empty() && (has_spec(run) || !checkpoint_files(run).empty()); }

Setup open_to_resume(const FineTune& job, const Progress& progress) {
  const Run stored = read_run(job.resumed, 0);
  Settings given = job.settings;
  // The run may have come from another machine.
  if (!given.has(keys::device) && has_device(stored.settings[keys::device].value_or("auto")))
    given.set(keys::device, stored.settings.text(keys::device));
  OpenedRun run = open_run(stored, given, progress, job.ready.get());
  require(run.data != FoundData::Missing,
          "the run cannot read its data: {}. If it has moved, give its new place with {}", run.data_problem,
          keys::data);
  require(run.data == FoundData::Same,
          "the data has changed since the run started. Restore it, or start a new run from this one's best "
          "weights, with {}",
          keys::start_from.with(job.resumed.string()));
  load_old_data(run, progress);
  reload_test_data(run, job.settings, progress);
  run.remarks.note("Carrying on with the recipe that the run began with. {}", describe_split(run.spec));
  return std::move(static_cast<Setup&>(run));
}

std::shared_ptr<const Setup> set_up(const FineTune& job, const Progress& progress) {
  if (carries_on(job.resumed)) return std::make_shared<const Setup>(open_to_resume(job, progress));
  Settings settings = job.resumed.empty() ? job.settings : read_run(job.resumed, 0).settings;
  if (!job.resumed.empty()) settings.overrule(job.settings);
  if (!job.output.empty() && leads(job.group)) check_model_output(input_files(settings), job.output);
  if (job.ready && job.ready->settings == settings && job.ready->is_current()) return job.ready;
  return std::make_shared<const Setup>(prepare(settings, progress, job.ready.get()));
}

/// Makes a project of a run that was trained without one, and returns the `advice` with its path.
std::string rescue(const Setup& setup, const TrainState& state, Ending ending,
                   fmt::format_string<std::string> advice) {
  QTemporaryDir temporary(QDir::temp().filePath("hone-XXXXXX"));
  const Path project = temporary.path().toStdString();
  try {
    require(temporary.isValid(), "cannot write in {}", QDir::tempPath().toStdString());
    save_project(project, setup.settings);
    RunFolder folder(add_run(project), setup);
    folder.start();
    folder.save(state);
    folder.finish(ending);
  } catch (const std::exception& error) {
    return fmt::format("The training could not be kept either: {}", error.what());
  }
  temporary.setAutoRemove(false);
  return "The training is kept. " + fmt::format(advice, project.string());
}

std::string rescue(const Setup& setup, const Outcome& outcome) {
  return rescue(setup,
                {.stage = static_cast<int>(setup.spec.recipe.stages.size()),
                 .step = std::ssize(outcome.curves.steps),
                 .current = outcome.graph,
                 .kept = outcome.graph,
                 .kept_epoch = outcome.kept_epoch,
                 .curves = outcome.curves,
                 .out_of_fold = std::vector(outcome.kept_epoch + 1, outcome.out_of_fold)},
                outcome.ending, "Write it with: hone export {} -o FILE");
}

Outcome train(const Setup& setup, RunFolder* folder, std::optional<TrainState> state, Group* group,
              Controls& controls, const FineTuneEvents& events) {
  Outcome outcome;
  if (group) state = share_state(*group, setup, std::move(state));
  const auto save = [&](const TrainState& now) { folder->save(now); };
  try {
    run_with_threads(setup.machine.threads, [&] {
      Training training = setup.training();
      if (training.machine.chooses_device) {
        const DeviceChoice choice = choose_backend(training, events.progress);
        training.machine.backend = choice.backend;
        if (!choice.failure.empty()) add_mark(training, state, choice.failure);
      }
      // One rank cannot start an epoch again by itself.
      if (group) std::tie(training.machine.group, training.machine.chooses_device) = std::pair(group, false);
      if (folder) folder->record_device(training.machine.backend);
      outcome = train_surviving(std::move(training), controls, events.observer,
                                folder ? save : std::function<void(const TrainState&)>(), std::move(state));
    });
    if (folder) folder->record(outcome);
  } catch (const DeviceLost& lost) {
    if (folder) fail("{}. The run can be resumed from its last checkpoint", lost.what());
    if (!lost.state) throw;
    fail("{}. {}", lost.what(),
         rescue(setup, *lost.state, Ending::Stopped, "It can be resumed from the project {}"));
  } catch (const Error& error) {
    if (!folder) throw;
    fail("{}. The run can be resumed from its last checkpoint", error.what());
  }
  return outcome;
}

}  // namespace

FineTuned fine_tune(const FineTune& job, Controls& controls, const FineTuneEvents& events) {
  const Progress stoppable = [&](std::string_view activity, size_t done, size_t total) {
    if (controls.stopped()) throw Cancelled();
    if (events.progress) events.progress(activity, done, total);
  };
  FineTuned result;
  try {
    result.setup = set_up_together(job.group, [&] { return set_up(job, stoppable); });
  } catch (const Cancelled&) {
    return {.outcome = {.ending = Ending::Stopped}};
  }
  const Setup& setup = *result.setup;
  if (!setup.obstacle.empty()) throw SharedError(setup.obstacle);
  if (!leads(job.group)) {
    result.outcome = train(setup, nullptr, std::nullopt, job.group, controls, {});
    return result;
  }
  if (!job.output.empty()) check_export(setup, job.output);
  if (events.prepared) events.prepared(result.setup);

  const Path run = !job.resumed.empty()                          ? job.resumed
                   : job.project.empty() || !job.claimed.empty() ? job.claimed
                                                                 : add_run(job.project);
  if (job.previous) discard_checkpoint(run);
  const std::unique_ptr<RunFolder> folder = run.empty() ? nullptr : std::make_unique<RunFolder>(run, setup);
  std::optional<TrainState> state;
  if (carries_on(job.resumed)) {
    state = folder->resume();
  } else if (folder) {
    folder->start();
  }
  if (events.started) events.started(run);
  const Outcome& outcome = result.outcome =
      train(setup, folder.get(), std::move(state), job.group, controls, events);
  if (folder && outcome.ending != Ending::Finished) folder->finish(outcome.ending);
  if (events.trained) events.trained(outcome);

  Calibration calibration;
  std::exception_ptr failure;
  try {
    if (!job.output.empty())
      result.report = export_trained(setup, outcome.graph, job.output, setup.spec.precision, calibration,
                                     events.progress, &outcome);
  } catch (const std::exception& error) {
    if (!folder && outcome.kept_epoch > 0) fail("{}. {}", error.what(), rescue(setup, outcome));
    failure = std::current_exception();
  }
  if (folder) {
    // A stop with nothing to write should be quick. Whoever next opens the run with its data then concludes it.
    const bool hurried = outcome.ending == Ending::Stopped && job.output.empty();
    if (!hurried && !checkpoint_files(run).empty())
      conclude(run, setup, outcome, calibration, result.report.written, events.progress);
    folder->finish(outcome.ending);
  }
  if (failure) std::rethrow_exception(failure);
  return result;
}

}  // namespace hone
