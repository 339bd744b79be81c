#include <nlohmann/json.hpp>

#include <chrono>
#include <set>
#include "app/terminal/console.h"
#include "app/terminal/projects.h"
#include "app/terminal/signals.h"
#include "engine/jobs/diagnosis.h"
#include "engine/jobs/fine_tune.h"
#include "engine/jobs/prepare.h"
#include "engine/jobs/probe.h"
#include "engine/jobs/ranks.h"
#include "engine/plan/backend.h"
#include "engine/runs/stored_json.h"

namespace hone::terminal {
namespace {

/// How long each part of a job took.
class Laps {
 public:
  void end(const char* part) {
    const auto now = std::chrono::steady_clock::now();
    seconds_[part] =
        seconds_.value(part, 0.0) + std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  }
  const Json& seconds() const { return seconds_; }

 private:
  Json seconds_ = Json::object();
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// Judges a run as it goes, as the window does.
class Findings {
 public:
  void add(const Task& task, const Snapshot& snapshot) {
    std::ranges::copy(snapshot.added.steps, std::back_inserter(curves_.steps));
    std::ranges::copy(snapshot.added.epochs, std::back_inserter(curves_.epochs));
    latest_ = diagnose(task, curves_, snapshot.statistics);
    for (const Diagnosis& one : latest_) {
      if (seen_.insert(one.title).second)
        first_sightings_.push_back(
            {{"title", one.title}, {"step", snapshot.step}, {"evidence", one.evidence}, {"remedy", one.remedy}});
    }
  }
  const std::vector<Diagnosis>& latest() const { return latest_; }
  const Json& first_sightings() const { return first_sightings_; }

 private:
  Curves curves_;
  std::vector<Diagnosis> latest_;
  std::set<std::string> seen_;
  Json first_sightings_ = Json::array();
};

/// The run to carry on, if one is wanted and there is one.
std::optional<Run> run_to_resume(const Arguments& arguments) {
  if (!arguments.resume) return std::nullopt;
  if (arguments.run.empty()) throw WrongUsage("--resume needs --run, or a project in place of MODEL");
  if (arguments.project && !same_file(arguments.project->folder, arguments.run))
    throw WrongUsage("--resume carries a run on in its own project, so --run cannot name another. Leave it out");
  if (arguments.named_run) return arguments.named_run;
  const std::vector<Run> runs = is_project(arguments.run) ? open_project(arguments.run).runs : std::vector<Run>();
  if (!runs.empty()) return runs.back();
  print_line(arguments, "There is no run to resume, so this one starts from the beginning.");
  return std::nullopt;
}

void show(const Arguments& arguments, const Task& task, const Snapshot& snapshot) {
  for (const EpochPoint& point : snapshot.added.epochs) {
    std::string line = fmt::format("Epoch {:>{}}", point.epoch, std::to_string(snapshot.epochs).size());
    if (point.epoch > 0) line += "  " + describe_score(point.train, task.headline(), 0);
    if (point.validation.measured()) {
      line += fmt::format("  {} ({} samples) {}", name_of(task.spec.basis()), task.scored().size(),
                          describe_score(point.validation, task.headline(), task.scored().size()));
    }
    if (point.epoch > 0 || point.validation.measured()) print_line(arguments, line);
  }
  for (const Mark& mark : snapshot.added.marks) print_line(arguments, mark.text);
  if (!snapshot.activity.empty()) return draw_bar(snapshot.activity_share, snapshot.activity);
  draw_bar(static_cast<double>(snapshot.step) / static_cast<double>(std::max<int64_t>(1, snapshot.steps)),
           fmt::format("epoch {}/{}, {:.0f} samples/s, {} left", snapshot.epoch, snapshot.epochs,
                       snapshot.samples_per_second, describe_duration(snapshot.seconds_left)));
}

Json outcome_json(const Setup& task, const Outcome& outcome, ExportReport report, const Json& seconds) {
  Json epochs = Json::array();
  for (const EpochPoint& point : outcome.curves.epochs) {
    epochs.push_back({{"epoch", point.epoch},
                      {"stage", point.stage},
                      {"seconds", point.seconds},
                      {"train", score_json(point.train)},
                      {"validation", score_json(point.validation)}});
  }
  Json result{{"finished", outcome.ending == Ending::Finished},
              {"settings", store_values(task.chosen)},
              {"classes", task.classes()},
              {"train_samples", task.train.size()},
              {"validation_samples", task.validation.size()},
              {"folds", task.spec.recipe.folds},
              {"problem", task.spec.outputs.front().problem},
              {"device", outcome.backend ? outcome.backend->facts().id : "cpu"},
              {"epochs", epochs},
              {"kept_epoch", outcome.kept_epoch},
              {"seconds", seconds}};
  Remarks remarks = task.remarks;
  remarks.append(report.remarks);
  report.remarks = remarks;
  result.update(export_json(report));
  return result;
}

}  // namespace

void train(const Arguments& arguments) {
  const std::optional<Run> resumed = run_to_resume(arguments);
  const FineTune job{.settings = resumed ? arguments.flags : settings_with_data(arguments, commands::train),
                     .project = arguments.run,
                     .resumed = resumed ? resumed->folder : Path(),
                     .previous = resumed && arguments.previous,
                     .output = arguments.output,
                     .group = arguments.group};
  const std::string how_to_resume = arguments.run.empty() ? "" : " Add --resume to carry on.";
  std::shared_ptr<const Setup> setup;
  Findings findings;
  std::string device;
  Laps laps;

  const Progress progress = [&, bar = progress_bar()](std::string_view activity, size_t done, size_t total) {
    if (!setup) laps.end(activity.starts_with("Reading") ? "reading" : "setting_up");
    if (bar) bar(activity, done, total);
  };
  const auto prepared = [&](const std::shared_ptr<const Setup>& ready) {
    setup = ready;
    print_remarks(arguments, setup->remarks);
    const Estimate cost = estimate(*setup);
    print_line(arguments, fmt::format("Estimate: about {} and {}.", describe_duration(cost.seconds),
                                      describe_bytes(cost.memory_bytes)));
    if (arguments.group) print_line(arguments, describe_ranks(*setup, arguments.group->size()));
    laps.end("setting_up");
    stop_on_signals(arguments);
    if (!resumed && !job.project.empty()) save_project(job.project, setup->settings);
  };
  const auto observe = [&](const Snapshot& snapshot) {
    if (std::exchange(device, snapshot.device) != snapshot.device && !snapshot.device.empty())
      print_line(arguments, fmt::format("Training on {}.", device));
    show(arguments, *setup, snapshot);
    findings.add(*setup, snapshot);
  };
  const auto trained = [&](const Outcome& outcome) {
    laps.end("training");
    require(outcome.ending != Ending::Stopped || outcome.kept_epoch > 0,
            "stopped before an epoch had improved the model, so nothing was written.{}", how_to_resume);
    for (const Diagnosis& diagnosis :
         outcome.ending == Ending::Finished ? findings.latest() : std::vector<Diagnosis>())
      print_line(arguments, fmt::format("{}: {} {}", diagnosis.title, diagnosis.evidence, diagnosis.remedy));
    print_line(arguments, fmt::format("Keeping {}.", outcome.describe_kept()));
  };
  Controls& controls = job_controls();
  controls.watch();
  const FineTuned result = fine_tune(
      job, controls, {.progress = progress, .prepared = prepared, .observer = observe, .trained = trained});

  if (!leads(arguments.group)) return;
  const Outcome& outcome = result.outcome;
  print_export(arguments, result.report);
  laps.end("writing");
  if (arguments.json) {
    Json object = outcome_json(*setup, outcome, result.report, laps.seconds());
    object["diagnoses"] = findings.first_sightings();
    print_json(object);
  }
  const std::string written = fmt::format("{} has {}", arguments.output.string(), outcome.describe_kept());
  require(outcome.ending != Ending::Diverged, "{}. {}", outcome.message, written);
  require(outcome.ending != Ending::Stopped, "stopped. {}.{}", written, how_to_resume);
}

void probe(const Arguments& arguments) {
  const RateProbe result =
      probe_learning_rate(prepare(settings_with_data(arguments, commands::probe), progress_bar()), progress_bar());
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
