#include "engine/jobs/convert.h"

#include <algorithm>

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/edit/detection_heads.h"
#include "engine/export/file_scores.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/conclude.h"
#include "engine/jobs/review.h"
#include "engine/model/error.h"
#include "engine/setup/delivery.h"
#include "engine/setup/further_data.h"

namespace hone {
namespace {

void rename_classes(Task& task, const Path& file) {
  const auto found =
      std::ranges::find_if(task.problems, [](const auto& problem) { return !problem->classes().empty(); });
  require(found != task.problems.end(),
          "{} has no meaning here, since the run's outputs are not classes. Leave it out", keys::labels);
  const std::vector<std::string> names = without_numbers(read_labels(file));
  const size_t count = (*found)->classes().size();
  require(names.size() == count, "{} has {}, but the run has {} classes. Give a name for each", keys::labels,
          count_of(names.size(), "name"), count);
  task.spec.outputs[found - task.problems.begin()].names = names;
  task.inputs.push_back(file);
  assemble(task);
}

void limit_detections(Task& task, Outcome& outcome, int most) {
  require(task.layers() != nullptr, "{} has no meaning here, since it concerns only {}. Leave it out",
          keys::max_detections, keys::max_detections.concerns);
  task.spec.outputs.front().max_detections = most;
  assemble(task);
  set_max_detections(outcome.graph, most);
}

}  // namespace

ExportReport convert_model(const Settings& settings, const Path& output, const Progress& progress) {
  check_model_output(input_files(settings), output);
  Setup setup = set_up_conversion(settings, progress);
  Calibration calibration;
  ExportReport report =
      export_trained(setup, setup.model.graph(), output, setup.spec.precision, calibration, progress);
  setup.remarks.append(report.remarks);
  report.remarks = setup.remarks;
  return report;
}

BestRun choose_best_run(Project project, const Progress& progress) {
  for (Run& run : project.runs) {
    if (project.runs.size() == 1 || run.final || !run.score.measured()) continue;
    try {
      const RunReview review = review_run(run, progress);
      if (review.run.data != FoundData::Same || review.after.outputs.empty()) continue;
      run.score = review.after.score;
      run.headline = review.run.headline();
      run.scored_on = hex(review.run.spec.split.scored_on);
    } catch (const Error&) {
      // If it turns out to be the best, its export will say what is wrong.
    }
  }
  return find_best_run(project);
}

ExportReport export_run(const Run& stored, const Settings& given, const Path& output, const Progress& progress,
                        const Setup* lender) {
  const auto for_opening = [](const Setting& setting) {
    return std::ranges::count(kWritingSettings, &setting) == 0 && &setting != &keys::labels &&
           &setting != &keys::max_detections;
  };
  OpenedRun run = open_run(stored, given.only(for_opening), progress, lender);
  check_model_output(run.inputs, output);
  Outcome outcome = best_outcome(run);
  const Graph& weights = outcome.graph;
  if (run.data == FoundData::Other) outcome.out_of_fold.clear();
  Calibration calibration = run.data == FoundData::Other ? Calibration() : calibration_of(run, outcome, progress);
  reload_old_data(run, given, progress);
  reload_test_data(run, given, progress);
  if (const std::optional<Path> labels = given[keys::labels]) rename_classes(run, *labels);
  if (const std::optional<int> most = given[keys::max_detections]) limit_detections(run, outcome, *most);
  const Precision precision = given[keys::precision].value_or(run.spec.precision);
  Decisions decisions(given);
  choose_delivery(run, precision, decisions);
  ExportReport report = export_trained(run, weights, output, precision, calibration, progress, &outcome);
  report.remarks.append(run.remarks);
  if (run.data != FoundData::Same) report.remarks.warn("{}", describe_found_data(run));
  return report;
}

std::string describe_found_data(const OpenedRun& run) {
  switch (run.data) {
    case FoundData::Same: return "";
    case FoundData::Changed:
      if (run.spec.recipe.folds > 0)
        return "The data has changed since this run. Its score is that of its own samples then.";
      return fmt::format(
          "The data has changed since this run. {}",
          can_score(run) ? fmt::format("It is scored on what is left of its own samples: {}.", run.scored().size())
                         : "None of the samples that it set aside is left, so it cannot be scored.");
    case FoundData::Other:
      return "This is not the run's own data. The file is calibrated on it, and the scores are not comparable with "
             "the run's.";
    default:
      return fmt::format(
          "There are no scores, since the run cannot read its data: {}. If it has moved, give its new place with "
          "{}.",
          run.data_problem, keys::data);
  }
}

}  // namespace hone
