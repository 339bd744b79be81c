// The commands that run a model over data without changing it.
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/project/jobs.h"
#include "engine/project/results.h"

namespace hone::terminal {
namespace {

Task open_task(const Arguments& arguments, Targets targets, const Path& output) {
  require_data(arguments);
  if (!output.empty()) check_output(arguments.settings, output);
  if (!arguments.run.empty())
    print_line(arguments, "This is the project's original model. `hone export` writes its best run.");
  Task task = prepare_scoring(arguments.settings, targets, progress_bar());
  print_notes(arguments, task);
  return task;
}

Json evaluation_json(const Task& task, const Evaluation& evaluation) {
  Json result{{"samples", evaluation.samples.size()}, {"loss", evaluation.score.loss}};
  if (std::isnan(evaluation.score.accuracy)) {
    result.update({{"mae", evaluation.mean_absolute_error}, {"r2", evaluation.r_squared}});
    return result;
  }
  result.update({{"accuracy", evaluation.score.accuracy},
                 {"accuracy_interval", {evaluation.accuracy_low, evaluation.accuracy_high}},
                 {"mean_iou", evaluation.mean_iou},
                 {"classes", task.classes},
                 {"confusion", evaluation.confusion}});
  for (const ClassResult& one : evaluation.classes) {
    result["precision"].push_back(one.precision);
    result["recall"].push_back(one.recall);
  }
  return result;
}

void print_classes(const Arguments& arguments, const Task& task, const Evaluation& evaluation) {
  const auto share = [](double value) { return std::isnan(value) ? "-" : fmt::format("{:.3f}", value); };
  std::vector<size_t> seen;
  for (size_t index = 0; index < evaluation.classes.size(); ++index) {
    if (evaluation.classes[index].count > 0 || !std::isnan(evaluation.classes[index].precision))
      seen.push_back(index);
  }
  constexpr size_t kMostColumns = 20;
  const std::span columns(seen.data(), seen.size() <= kMostColumns ? seen.size() : 0);
  std::vector<std::vector<std::string>> rows{{"#", "Class", "Samples", "Precision", "Recall"}};
  for (const size_t column : columns) rows.back().push_back(fmt::format("as {}", column));
  for (const size_t index : seen) {
    const ClassResult& one = evaluation.classes[index];
    rows.push_back({std::to_string(index), task.classes[index], std::to_string(one.count), share(one.precision),
                    share(one.recall)});
    for (const size_t column : columns) rows.back().push_back(std::to_string(evaluation.confusion[index][column]));
  }
  if (!seen.empty()) print_table(arguments, rows);
}

}  // namespace

void eval(const Arguments& arguments) {
  const Task task = open_task(arguments, Targets::Needed, arguments.samples);
  const Evaluation evaluation = evaluate(task, task.model.graph(), task.train, progress_bar());
  if (!arguments.samples.empty()) write_sample_results(task, evaluation, arguments.samples);
  if (arguments.json) return print_json(evaluation_json(task, evaluation));
  const std::string detail =
      std::isnan(evaluation.score.accuracy)
          ? fmt::format(", MAE {:.4g}, R² {:.4f}", evaluation.mean_absolute_error, evaluation.r_squared)
          : fmt::format(" (95% interval {:.3f} to {:.3f})", evaluation.accuracy_low, evaluation.accuracy_high);
  print_line(arguments,
             fmt::format("{} samples: {}{}", evaluation.samples.size(), describe_score(evaluation.score), detail));
  if (task.train.dataset->mask_classes > 0)
    print_line(arguments, fmt::format("Mean IoU {:.3f}", evaluation.mean_iou));
  print_classes(arguments, task, evaluation);
}

void predict(const Arguments& arguments) {
  write_predictions(open_task(arguments, Targets::Ignored, arguments.output), arguments.output, progress_bar());
  print_line(arguments, "Wrote " + arguments.output.string());
}

void gradients(const Arguments& arguments) {
  write_gradients(open_task(arguments, Targets::Needed, arguments.output), arguments.output);
  print_line(arguments, "Wrote " + arguments.output.string());
}

}  // namespace hone::terminal
