// The commands that write a model without training it.
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/edit/new_model.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/convert.h"

namespace hone::terminal {
namespace {

Run best_run(const Arguments& arguments) {
  const BestRun best = choose_best_run(*arguments.project, progress_bar());
  for (const std::string& note : best.notes) print_line(arguments, note);
  print_line(arguments, fmt::format("{} is the best, on {}: {}.", best.run.name,
                                    describe_basis(best.run.basis, best.run.samples),
                                    describe_score(best.run.score, best.run.headline, best.run.samples)));
  return best.run;
}

}  // namespace

void export_file(const Arguments& arguments) {
  const ExportReport report = arguments.project
                                  ? export_run(arguments.named_run ? *arguments.named_run : best_run(arguments),
                                               arguments.flags, arguments.output, progress_bar())
                                  : convert_model(arguments.flags, arguments.output, progress_bar());
  if (!arguments.json) return print_export(arguments, report);
  print_remarks(arguments, report.remarks);
  print_json(export_json(report));
}

void make_new(const Arguments& arguments) {
  check_model_output({}, arguments.output);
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
                         .seed = static_cast<uint64_t>(arguments.flags[keys::seed].value_or(0))}),
              arguments.output);
  print_line(arguments, "Wrote " + arguments.output.string());
}

}  // namespace hone::terminal
