// The commands that write a model without training it.
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/edit/new_model.h"
#include "engine/project/best_run.h"
#include "engine/project/jobs.h"
#include "engine/project/run_folder.h"

namespace hone::terminal {
namespace {

Run best_run(const Arguments& arguments) {
  const BestRun best = find_best_run(open_project(arguments.run));
  for (const std::string& note : best.notes) print_line(arguments, note);
  print_line(arguments, fmt::format("{} is the best: {}.", best.run.name, describe_score(best.run.score)));
  return best.run;
}

ExportReport export_run(const Arguments& arguments) {
  Run run = arguments.named_run ? *arguments.named_run : best_run(arguments);
  follow_moved_files(run.settings, arguments.settings);
  const Task task = prepare_task(run.settings, progress_bar(), nullptr, run.folder);
  if (const std::string change = describe_changed_data(run.folder, task); !change.empty())
    print_line(arguments, "Warning: " + change);
  return export_trained(task, load_weights(task, run.folder), arguments.output, arguments.settings.precision(),
                        progress_bar());
}

}  // namespace

void export_file(const Arguments& arguments) {
  const ExportReport report = arguments.run.empty() ? export_model(arguments.settings, arguments.output,
                                                                   arguments.settings.precision(), progress_bar())
                                                    : export_run(arguments);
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
