#include <csignal>
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/project/diagnosis.h"
#include "engine/project/export_outcome.h"
#include "engine/project/jobs.h"
#include "engine/project/probe.h"
#include "engine/project/run_folder.h"

namespace hone::terminal {
namespace {

Controls controls;

/// The first Ctrl-C stops after the step under way. A second one ends the program.
void stop_on_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int received) {
      controls.stop();
      std::signal(received, SIG_DFL);
    });
  }
}

Path run_folder(const Arguments& arguments) {
  if (arguments.run.empty()) return {};
  const std::vector<Run> runs =
      arguments.resume && is_project(arguments.run) ? open_project(arguments.run).runs : std::vector<Run>();
  if (runs.empty()) {
    if (arguments.resume)
      print_line(arguments, "There is no run to resume, so this one starts from the beginning.");
    save_project(arguments.run, arguments.settings);
    return add_run(arguments.run);
  }
  Path folder = arguments.named_run.value_or(runs.back()).folder;
  if (arguments.previous) discard_checkpoint(folder);
  return folder;
}

void show(const Arguments& arguments, const Task& task, const Snapshot& snapshot) {
  for (const EpochPoint& point : snapshot.added.epochs) {
    std::string line = fmt::format("Epoch {:>{}}", point.epoch, std::to_string(snapshot.epochs).size());
    if (point.epoch > 0) line += "  " + describe_score(point.train);
    if (task.validation.size()) line += "  validation " + describe_score(point.validation);
    if (point.epoch > 0 || task.validation.size()) print_line(arguments, line);
  }
  for (const Mark& mark : snapshot.added.marks) print_line(arguments, mark.text);
  if (!snapshot.activity.empty()) return draw_bar(snapshot.activity_share, snapshot.activity);
  draw_bar(static_cast<double>(snapshot.step) / static_cast<double>(std::max<int64_t>(1, snapshot.steps)),
           fmt::format("epoch {}/{}, {:.0f} samples/s, {} left", snapshot.epoch, snapshot.epochs,
                       snapshot.samples_per_second, describe_duration(snapshot.seconds_left)));
}

Json outcome_json(const Task& task, const Outcome& outcome, const ExportReport& report) {
  Json epochs = Json::array();
  for (const EpochPoint& point : outcome.curves.epochs) {
    epochs.push_back({{"epoch", point.epoch},
                      {"stage", point.stage},
                      {"seconds", point.seconds},
                      {"train", score_json(point.train)},
                      {"validation", score_json(point.validation)}});
  }
  Json result{{"finished", outcome.ending == Ending::Finished},
              {"settings", task.chosen.values()},
              {"classes", task.classes},
              {"train_samples", task.train.size()},
              {"validation_samples", task.validation.size()},
              {"notes", task.notes},
              {"warnings", task.warnings},
              {"epochs", epochs},
              {"kept_epoch", outcome.kept_epoch}};
  result.update(export_json(report));
  return result;
}

}  // namespace

void train(const Arguments& arguments) {
  require_data(arguments);
  if (arguments.resume && arguments.run.empty())
    throw WrongUsage("--resume needs --run, or a project in place of MODEL");
  check_model_output(arguments.settings, arguments.output);
  const Task task = prepare_task(arguments.settings, progress_bar());
  check_export(task, arguments.output);
  print_notes(arguments, task);
  const Estimate cost = estimate(task);
  print_line(arguments, fmt::format("Estimate: about {} and {}.", describe_duration(cost.seconds),
                                    describe_bytes(cost.memory_bytes)));

  stop_on_signals();
  controls.watch();
  std::vector<OperatorStatistics> statistics;
  const auto observe = [&](const Snapshot& snapshot) {
    show(arguments, task, snapshot);
    statistics = snapshot.statistics;
  };
  const Outcome outcome = hone::train(task, controls, observe, run_folder(arguments), arguments.resume);
  const std::string kept = outcome.describe_kept();
  const std::string how_to_resume = arguments.run.empty() ? "" : " Add --resume to carry on.";
  require(outcome.ending != Ending::Stopped || outcome.kept_epoch > 0,
          "stopped before an epoch had improved the model, so nothing was written.{}", how_to_resume);
  for (const Diagnosis& diagnosis :
       outcome.ending == Ending::Finished ? diagnose(task, outcome.curves, statistics) : std::vector<Diagnosis>()) {
    print_line(arguments, fmt::format("{}: {} {}", diagnosis.title, diagnosis.evidence, diagnosis.remedy));
  }
  print_line(arguments, fmt::format("Keeping {}.", kept));
  const ExportReport report =
      export_outcome(task, outcome, arguments.output, !arguments.run.empty(), progress_bar());
  print_export(arguments, report);
  if (arguments.json) print_json(outcome_json(task, outcome, report));
  require(outcome.ending != Ending::Diverged, "{}. {} has {}", outcome.message, arguments.output.string(), kept);
  require(outcome.ending != Ending::Stopped, "stopped. {} has {}.{}", arguments.output.string(), kept,
          how_to_resume);
}

void probe(const Arguments& arguments) {
  require_data(arguments);
  const RateProbe result = probe_learning_rate(prepare_task(arguments.settings, progress_bar()), progress_bar());
  if (arguments.json)
    return print_json({{"rates", result.rates}, {"losses", result.losses}, {"suggested", result.suggested}});
  std::vector<std::vector<std::string>> rows{{"Rate", "Loss"}};
  for (size_t step = 0; step < result.rates.size(); step += 5) {
    rows.push_back({fmt::format("{:.1e}", result.rates[step]), fmt::format("{:.4g}", result.losses[step])});
  }
  print_table(arguments, rows);
  print_line(arguments, fmt::format("Suggested: --lr {:.2g}", result.suggested));
}

}  // namespace hone::terminal
