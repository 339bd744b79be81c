// The commands that run a model over data without changing it.
#include "engine/jobs/score.h"

#include <algorithm>
#include <cmath>

#include "app/terminal/confidence.h"
#include "app/terminal/console.h"
#include "app/terminal/evaluation_json.h"
#include "app/terminal/projects.h"
#include "engine/data/box_writer.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/features.h"

namespace hone::terminal {
namespace {

Settings scoring_settings(const Arguments& arguments, Commands command) {
  Settings settings = settings_with_data(arguments, command);
  note_original_model(arguments);
  return settings;
}

std::string share(double value) { return std::isnan(value) ? "-" : fmt::format("{:.3f}", value); }

void print_classes(const Arguments& arguments, const Problem& problem, const OutputResult& result) {
  std::vector<int> seen;
  for (int index = 0; index < std::ssize(result.classes); ++index) {
    if (result.classes[index].occurs()) seen.push_back(index);
  }
  constexpr size_t kMostColumns = 20;
  const std::span columns(seen.data(), seen.size() <= kMostColumns && !result.confusion.empty() ? seen.size() : 0);
  std::vector<std::pair<std::string, double (ClassResult::*)() const>> measures{
      {"Precision", &ClassResult::precision}, {"Recall", &ClassResult::recall}, {"F1", &ClassResult::f1}};
  if (!problem.layers()) measures.emplace_back("IoU", &ClassResult::iou);
  if (problem.headline() == "ap")
    measures.insert(measures.end(), {{"AP50", &ClassResult::ap50}, {"AP", &ClassResult::ap}});
  std::vector<std::vector<std::string>> rows{{"#", "Class", "Count"}};
  for (const auto& [title, measure] : measures) rows.back().push_back(title);
  for (const int column : columns) rows.back().push_back(fmt::format("as {}", column));
  for (const int index : seen) {
    const ClassResult& one = result.classes[index];
    rows.push_back({std::to_string(index), problem.classes()[index], std::to_string(one.count)});
    for (const auto& [title, measure] : measures) rows.back().push_back(share((one.*measure)()));
    for (const int column : columns) rows.back().push_back(std::to_string(result.confused(index, column)));
  }
  if (!seen.empty()) print_table(arguments, rows);
}

void print_cutoffs(const Arguments& arguments, const OutputResult& result) {
  std::vector<std::vector<std::string>> rows{{"Cutoff", "Recall", "Others accepted", "False accepts per hour"}};
  for (const AtCutoff& at : result.cutoffs) {
    const long percent = std::lround(100 * at.cutoff);
    if (percent % 10 != 0 && percent < 95 && at.cutoff != result.score["cutoff"]) continue;
    rows.push_back(
        {fmt::format("{:.2f}", at.cutoff), share(at.recall), share(at.false_accept_rate),
         std::isnan(at.false_accepts_per_hour) ? "-" : fmt::format("{:.1f}", at.false_accepts_per_hour)});
  }
  print_table(arguments, rows);
  if (result.other_hours > 0)
    print_line(
        arguments,
        fmt::format(
            "The others last {:.1f} minutes. No false accept in them shows only a rate below {:.1f} an hour.",
            60 * result.other_hours, 3 / result.other_hours));
}

void print_evaluation(const Arguments& arguments, const Task& task, const Evaluation& evaluation) {
  const bool several = evaluation.outputs.size() > 1;
  print_line(arguments, fmt::format("{} samples: {}", evaluation.samples,
                                    describe_score(several ? Score{evaluation.score.loss} : evaluation.score,
                                                   task.headline(), evaluation.samples, true)));
  for (size_t index = 0; index < evaluation.outputs.size(); ++index) {
    const OutputResult& result = evaluation.outputs[index];
    if (several)
      print_line(arguments, fmt::format("Output \"{}\": {}", output_name(task, index),
                                        describe_score(result.score, task.problems[index]->headline(),
                                                       evaluation.samples, true)));
    result.cutoffs.empty() ? print_classes(arguments, *task.problems[index], result)
                           : print_cutoffs(arguments, result);
    print_confidence(arguments, *task.problems[index], result);
  }
}

}  // namespace

void eval(const Arguments& arguments) {
  const Settings settings = scoring_settings(arguments, commands::eval);
  for (const Path& output : {arguments.samples, arguments.thresholds}) {
    if (!output.empty()) check_output(input_files(settings), output);
  }
  const Scored scored = score_model(settings, progress_bar());
  print_remarks(arguments, scored.setup.remarks);
  if (!arguments.thresholds.empty())
    write_thresholds(*scored.setup.problems.front(), scored.evaluation.outputs.front(), arguments.thresholds);
  if (!arguments.samples.empty()) write_sample_results(scored, arguments.samples);
  if (arguments.json) return print_json(evaluation_json(scored.setup, scored.evaluation));
  print_evaluation(arguments, scored.setup, scored.evaluation);
}

void predict(const Arguments& arguments) {
  const Scored scored =
      write_predictions(scoring_settings(arguments, commands::predict), arguments.output, progress_bar());
  print_remarks(arguments, scored.setup.remarks);
  if (scored.evaluation.score.measured())
    print_line(arguments, "Against the targets: " + describe_score(scored.evaluation.score, scored.setup.headline(),
                                                                   scored.evaluation.samples, true));
  print_line(arguments, "Wrote " + arguments.output.string());
}

void features(const Arguments& arguments) {
  print_remarks(
      arguments,
      write_features(scoring_settings(arguments, commands::predict), arguments.output, progress_bar()).remarks);
  print_line(arguments, "Wrote " + arguments.output.string());
}

void save_boxed_photos(const Arguments& arguments) {
  const Settings settings = settings_with_data(arguments, commands::predict);
  const Setup setup = set_up_scoring(settings, TargetUse::Ignored, progress_bar());
  const Dataset& dataset = *setup.train.dataset;
  for (const Skipped& skipped : dataset.skipped)
    print_line(arguments, "Skipped " + skipped.name + ": " + skipped.reason);
  const std::vector<std::string> formats = split_names(names_of(BoxFormat()));
  const auto format = static_cast<BoxFormat>(std::ranges::find(formats, arguments.kind) - formats.begin());
  print_line(arguments, save_boxes(dataset, settings.edits, format, arguments.output));
}

void gradients(const Arguments& arguments) {
  print_remarks(
      arguments,
      write_gradients(scoring_settings(arguments, commands::gradients), arguments.output, progress_bar()).remarks);
  print_line(arguments, "Wrote " + arguments.output.string());
}

}  // namespace hone::terminal
