// The commands that write a model without training it.
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "engine/edit/new_model.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/examine/report.h"
#include "engine/jobs/proposal.h"
#include "engine/settings/command_line.h"
#include "engine/starters/starters.h"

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

void make_pretrained(const Arguments& arguments, const Starter& starter) {
  if (arguments.outputs > 0 || arguments.width > 0 || arguments.regression || arguments.flags.has(keys::seed))
    throw WrongUsage(
        "a pretrained model takes only --input and --weights. Training gives it the classes of your data");
  Shape input = arguments.input.empty() ? Shape{kStarterSide} : arguments.input;
  if (input.size() == 4 && input.front() == 1) input.erase(input.begin());
  if (input.size() > 2 && input != Shape{input[0], input[1], 3})
    throw WrongUsage("--input takes the photos' height and width, as 224x224x3");
  check_model_output(std::span(&arguments.other, 1), arguments.output);
  print_line(arguments, describe_origin(starter));
  if (arguments.other.empty() && !is_cached(starter.weights))
    print_line(arguments, fmt::format("Downloading {}. --weights takes a copy instead.",
                                      describe_bytes(starter.weights.bytes)));
  write_model(make_starter(starter, input[0], input[input.size() > 1], arguments.other, progress_bar()),
              arguments.output);
  print_line(arguments, "Wrote " + arguments.output.string());
}

void make_proposed(const Arguments& arguments) {
  if (!arguments.flags.has(keys::data)) throw WrongUsage("--data is required");
  if (arguments.outputs > 0 || arguments.regression || !arguments.input.empty())
    throw WrongUsage("the data decides the input and the outputs of `hone new auto`. Leave them out");
  check_model_output(input_files(arguments.flags), arguments.output);
  Proposal proposal = propose_model(arguments.flags);
  require(proposal.obstacle.empty(), "{}: {}", arguments.flags.text(keys::data), proposal.obstacle);
  print_line(arguments, proposal.job);
  if (proposal.blueprint) {
    if (!arguments.other.empty()) throw WrongUsage("--weights is for a pretrained model. Leave it out");
    proposal.blueprint->width = arguments.width;
    proposal.blueprint->seed = arguments.flags[keys::seed].value_or(0);
    if (arguments.width == 0) print_line(arguments, proposal.model);
    write_model(new_model(*proposal.blueprint), arguments.output);
    print_line(arguments, "Wrote " + arguments.output.string());
  } else {
    make_pretrained(arguments, all_starters().front());
  }
  proposal.settings.model = arguments.output;
  print_line(arguments, "Next: " + as_command(proposal.settings, "tuned" + extension_of(arguments.output)));
}

}  // namespace

void report(const Arguments& arguments) {
  require(arguments.project.has_value(), "{} is no run or project. Train with --run first",
          arguments.flags.model.string());
  write_report(arguments.named_run ? *arguments.named_run : best_run(arguments), arguments.output, progress_bar());
  print_line(arguments, "Wrote " + arguments.output.string());
}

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
  if (arguments.kind == "auto") return make_proposed(arguments);
  for (const Setting* setting : arguments.flags.given()) {
    if (setting != &keys::seed) throw WrongUsage(fmt::format("{} is for `hone new auto`. Leave it out", *setting));
  }
  if (const Starter* starter = find_starter(arguments.kind)) return make_pretrained(arguments, *starter);
  if (arguments.input.empty() || arguments.outputs == 0)
    throw WrongUsage(arguments.input.empty() ? "--input is required" : "--outputs is required");
  if (!arguments.other.empty()) throw WrongUsage("--weights is for a pretrained model. Leave it out");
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
