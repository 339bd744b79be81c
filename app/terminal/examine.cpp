// The commands that look for reasons: in the data, in a model's answers, and between two models.
#include <nlohmann/json.hpp>

#include "app/terminal/console.h"
#include "app/terminal/projects.h"
#include "engine/data/text.h"
#include "engine/format/model_file.h"
#include "engine/jobs/examine/audit.h"
#include "engine/jobs/examine/compare.h"
#include "engine/jobs/examine/constants.h"
#include "engine/jobs/examine/explain.h"
#include "engine/jobs/examine/sample_lists.h"
#include "engine/jobs/examine/sample_map.h"
#include "engine/jobs/prepare.h"

namespace hone::terminal {
namespace {

Comparison comparison_for(const Arguments& arguments) {
  Arguments other{.flags = arguments.flags};
  other.flags.model = arguments.other;
  find_project(other);
  if (!other.project && (!arguments.named_run || !exists(arguments.other)))
    return compare_models(settings_for(arguments, commands::predict), arguments.other, progress_bar());
  if (!arguments.project || !other.named_run || !arguments.flags.given().empty())
    throw WrongUsage(
        "a run is compared without flags, after another run or after its project, which stands for the original. "
        "To compare it with a file, export it");
  return compare_runs(arguments.named_run, *other.named_run, progress_bar());
}

}  // namespace

void audit_data(const Arguments& arguments) {
  Settings settings = settings_with_data(arguments, commands::eval);
  require(!settings.has(keys::val_split), "an audit looks at all the samples. Leave out {}", keys::val_split);
  // Only the features and the classes are wanted, so the set-up is the quickest that there is.
  settings.set(keys::val_split, "0");
  settings.set(keys::recipe, "quick");
  const Setup setup = prepare(settings, progress_bar());
  const Audit found = audit(setup, progress_bar());
  const Dataset& dataset = *setup.train.dataset;
  const std::vector<std::string> classes = setup.classes();
  Json suspects = Json::array(), duplicates = Json::array();
  std::vector<std::vector<std::string>> rows{{"Sample", "Given", "Suggested", "Doubt"}};
  for (const Suspect& one : found.suspects) {
    rows.push_back(
        {dataset.name(one.sample), classes[one.given], classes[one.suggested], fmt::format("{:.2f}", one.doubt)});
    suspects.push_back({{"sample", rows.back()[0]},
                        {"given", rows.back()[1]},
                        {"suggested", rows.back()[2]},
                        {"doubt", one.doubt}});
  }
  for (const std::vector<int>& set : found.duplicates) {
    duplicates.push_back(Json::array());
    for (const int sample : set) duplicates.back().push_back(dataset.name(sample));
  }
  std::vector<std::string> outliers;
  for (const int sample : found.outliers) outliers.push_back(dataset.name(sample));
  print_remarks(arguments, {.warnings = setup.remarks.warnings});
  if (arguments.json)
    return print_json({{"samples", setup.train.size()},
                       {"suspects", suspects},
                       {"duplicates", duplicates},
                       {"outliers", outliers}});
  if (!found.suspects.empty()) print_table(arguments, rows);
  for (const Json& names : duplicates)
    print_line(arguments, "The same: " + list_of(names.get<std::vector<std::string>>()));
  if (!outliers.empty()) print_line(arguments, "Unlike all others: " + list_of(outliers));
  print_line(arguments,
             fmt::format("{}, {} and {} of duplicates among {}. --relabel and --exclude mend a run's data.",
                         count_of(found.suspects.size(), "suspect"), count_of(outliers.size(), "outlier"),
                         count_of(found.duplicates.size(), "set"), count_of(setup.train.size(), "sample")));
}

void list_samples(const Arguments& arguments) {
  note_original_model(arguments);
  print_remarks(arguments,
                write_list(settings_with_data(arguments, commands::eval), arguments.output, progress_bar()));
  print_line(arguments, "Wrote " + arguments.output.string());
}

void map_data(const Arguments& arguments) {
  note_original_model(arguments);
  print_remarks(arguments,
                write_map(settings_with_data(arguments, commands::predict), arguments.output, progress_bar()));
  print_line(arguments, "Wrote " + arguments.output.string());
}

void save_tensor(const Arguments& arguments) {
  note_original_model(arguments);
  const Path file = settings_for(arguments, commands::inspect).model;
  const Plan plan = compile(read_model(file).graph(), {});
  write_constant(plan, find_tensor(plan.graph, arguments.kind), file, arguments.output);
  print_line(arguments, "Wrote " + arguments.output.string());
}

void explain(const Arguments& arguments) {
  note_original_model(arguments);
  print_remarks(arguments, write_explanations(settings_with_data(arguments, commands::predict), arguments.output,
                                              progress_bar())
                               .remarks);
  print_line(arguments, "Wrote " + (arguments.output / "explanations.csv").string());
}

void compare(const Arguments& arguments) {
  const Comparison found = comparison_for(arguments);
  const auto percent = [](double share) { return std::isnan(share) ? "" : fmt::format("{:.3g}%", 100 * share); };
  Json layers = Json::array();
  std::vector<std::vector<std::string>> rows{
      {"#", "# in the other", "Operator", "Weights moved", found.samples > 0 ? "Outputs part" : ""}};
  for (const LayerChange& layer : found.layers) {
    layers.push_back({{"index", layer.first},
                      {"other_index", layer.second},
                      {"type", layer.type},
                      {"weights", layer.weights},
                      {"outputs", layer.outputs}});
    if (!std::isnan(layer.weights) || !std::isnan(layer.outputs))
      rows.push_back({std::to_string(layer.first), std::to_string(layer.second), layer.type, percent(layer.weights),
                      percent(layer.outputs)});
  }
  if (arguments.json)
    return print_json({{"differences", found.differences},
                       {"layers", layers},
                       {"samples", found.samples},
                       {"agreement", found.agreement}});
  print_table(arguments, rows);
  for (const std::string& line : found.differences) print_line(arguments, line);
  if (found.differences.empty()) print_line(arguments, "Nothing differs.");
  if (!std::isnan(found.agreement))
    print_line(arguments, fmt::format("They give the same answer for {} of {} samples.", percent(found.agreement),
                                      found.samples));
}

}  // namespace hone::terminal
