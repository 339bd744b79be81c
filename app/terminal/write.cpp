// The commands that write a model without training it.
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/edit/new_model.h"
#include "engine/project/jobs.h"
#include "engine/project/run_folder.h"

namespace hone::terminal {
namespace {

ExportReport export_best_run(const Arguments& arguments) {
  std::vector<Run> runs = open_project(arguments.run).runs;
  std::erase_if(runs, [](const Run& run) { return std::isnan(run.score.loss); });
  require(!runs.empty(), "no run of the project {} has finished an epoch. Train first", arguments.run.string());
  Run& best = *std::ranges::max_element(runs, {}, [](const Run& run) {
    // A score on training data is no match for one on validation data.
    const bool validated = run.settings.has("val") || run.settings.real("val-split") != 0;
    return std::tuple(validated, std::isnan(run.score.accuracy) ? 0 : run.score.accuracy, -run.score.loss);
  });
  print_line(arguments, fmt::format("{} is the best: {}.", best.name, describe_score(best.score)));
  follow_moved_files(best.settings, arguments.settings);
  const Task task = prepare_task(best.settings, progress_bar());
  if (const std::string change = describe_changed_data(best.folder, task); !change.empty())
    print_line(arguments, "Warning: " + change);
  return export_trained(task, load_weights(task, best.folder), arguments.output, arguments.precision(),
                        progress_bar());
}

}  // namespace

void export_file(const Arguments& arguments) {
  const ExportReport report = arguments.run.empty() ? export_model(arguments.settings, arguments.output,
                                                                   arguments.precision(), progress_bar())
                                                    : export_best_run(arguments);
  if (arguments.json) return print_json(export_json(report));
  print_export(arguments, report);
}

void make_new(const Arguments& arguments) {
  check_model_output(arguments.settings, arguments.output);
  const bool dense = arguments.kind == "mlp";
  Shape input = arguments.input;
  // People also give the shape with its batch.
  if (input.front() == 1 && input.size() > (dense ? 1 : 3)) input.erase(input.begin());
  write_model(new_model({.kind = dense ? Blueprint::Kind::Dense : Blueprint::Kind::Convolutional,
                         .input = input,
                         .outputs = arguments.outputs,
                         .ending = arguments.regression || arguments.outputs == 1 ? Blueprint::Ending::None
                                                                                  : Blueprint::Ending::Softmax,
                         .width = arguments.width,
                         .seed = static_cast<uint64_t>(arguments.settings.integer("seed").value_or(0))}),
              arguments.output);
  print_line(arguments, "Wrote " + arguments.output.string());
}

}  // namespace hone::terminal
