#include <nlohmann/json.hpp>

#include "app/terminal/console.h"

#include "app/terminal/projects.h"
#include "engine/backends/program.h"
#include "engine/format/contents.h"
#include "engine/format/model_file.h"
#include "engine/plan/backend.h"
#include "engine/plan/selection.h"
#include "engine/setup/focus.h"

namespace hone::terminal {
namespace {

const char* support_name(Support support) {
  return support == Support::Train ? "train" : support == Support::Forward ? "forward" : "none";
}

/// As --device takes it. Empty for a step that does no work, and for a plan without a device.
std::string device_of(const Plan& plan, const Step& step) {
  return step.on_device ? plan.request.backend->facts().id : step.off_device.empty() ? "" : "cpu";
}

Json tensors_json(const Plan& plan, const std::vector<int>& tensors) {
  Json list = Json::array();
  for (const int tensor : tensors) {
    if (tensor == kNone) continue;
    const Value& value = plan.values[tensor];
    list.push_back({{"tensor", tensor},
                    {"name", plan.graph.tensors[tensor].name},
                    {"type", to_string(stored_type(plan.graph.tensors[tensor]))},
                    {"shape", value.dynamic ? Json() : Json(plan.shape(tensor))},
                    {"gradient_shape", value.gradient_shape ? Json(*value.gradient_shape) : Json()}});
  }
  return list;
}

/// The operators that are `within` that one, with one for all steps of a loop. kNone gives the graph's own.
std::vector<int> operators_in(const Plan& plan, const std::vector<int>& shown, int whole) {
  std::vector<int> found;
  for (int index = 0; index < std::ssize(shown); ++index) {
    if (shown[index] == index && plan.graph.operations[index].within == whole) found.push_back(index);
  }
  return found;
}

Json operators_json(const Plan& plan, const std::vector<int>& shown, int whole = kNone) {
  Json list = Json::array();
  for (const int index : operators_in(plan, shown, whole)) {
    const Operation& operation = plan.graph.operations[index];
    const Step& step = plan.steps[index];
    list.push_back({{"index", index},
                    {"type", operation.type},
                    {"support", support_name(step.support)},
                    {"trainable", step.trainable},
                    {"backward", step.backward},
                    {"macs", step.macs},
                    {"inputs", tensors_json(plan, operation.inputs)},
                    {"outputs", tensors_json(plan, operation.outputs)}});
    if (step.support == Support::None) list.back()["reason"] = step.reason;
    if (!device_of(plan, step).empty()) list.back()["device"] = device_of(plan, step);
    if (!step.off_device.empty()) list.back()["device_reason"] = step.off_device;
    if (operation.options.flag("steps")) list.back()["steps"] = operation.options.integer("steps");
    if (!called_graphs(operation).empty()) list.back()["body"] = operators_json(plan, shown, index);
  }
  return list;
}

Json operators_json(const Plan& plan) { return operators_json(plan, representatives(plan.graph)); }

/// With a star after each shape that also has a gradient.
std::string shapes_text(const Plan& plan, const std::vector<int>& tensors) {
  constexpr size_t kMost = 24;
  std::string text;
  for (const int tensor : std::span(tensors).first(std::min(kMost, tensors.size()))) {
    if (tensor == kNone) continue;
    const Value& value = plan.values[tensor];
    text += (text.empty() ? "" : " ") + (value.dynamic ? "dynamic" : to_string(plan.shape(tensor))) +
            (value.gradient_shape ? "*" : "");
  }
  return tensors.size() > kMost ? text + " ..." : text;
}

void print_operators(const Arguments& arguments, const Plan& plan) {
  std::vector<std::vector<std::string>> rows{{"#", "Operator", "Inputs", "Outputs", "State"}};
  const bool placed =
      std::ranges::any_of(plan.steps, [&](const Step& step) { return !device_of(plan, step).empty(); });
  if (placed) rows.front().emplace_back("Runs on");
  const std::vector<int> shown = representatives(plan.graph);
  std::vector<int> listed;
  for (const int index : operators_in(plan, shown, kNone)) {
    listed.push_back(index);
    if (!called_graphs(plan.graph.operations[index]).empty())
      std::ranges::copy(operators_in(plan, shown, index), std::back_inserter(listed));
  }
  for (const int index : listed) {
    const Operation& operation = plan.graph.operations[index];
    const Step& step = plan.steps[index];
    const std::string state = step.support == Support::None      ? "cannot run: " + step.reason
                              : step.folded                      ? "constant"
                              : step.support == Support::Forward ? "forward only"
                              : step.trainable                   ? "training"
                              : step.weights.empty()             ? ""
                                                                 : "frozen";
    const bool part = operation.within != kNone;
    const std::string steps =
        operation.options.flag("steps") ? fmt::format(" x{}", operation.options.integer("steps")) : "";
    rows.push_back({part ? "" : std::to_string(index), (part ? "  " : "") + operation.type + steps,
                    shapes_text(plan, operation.inputs), shapes_text(plan, operation.outputs), state});
    if (placed)
      rows.back().push_back(device_of(plan, step) + (step.off_device.empty() ? "" : ": " + step.off_device));
  }
  print_table(arguments, rows);
}

}  // namespace

void inspect(const Arguments& arguments) {
  const Settings settings = settings_for(arguments, commands::inspect);
  const Model file = read_model(settings.model);
  Decisions decisions(settings);
  const Model model = choose_graph(file, choose_focus(file, decisions));
  const Plan plan = plan_without_data(file, settings, 1);
  const int batch = plan.request.batch;
  const std::string obstacle = why_untrainable(plan.graph);
  const PlanRequest for_others{.graphs = static_cast<int>(model.graphs.size()) - 1};
  if (arguments.json) {
    Json others = Json::array();
    for (const Graph& graph : std::span(model.graphs).subspan(1))
      others.push_back({{"name", graph.name}, {"operators", operators_json(compile(graph, for_others))}});
    Json contents = Json::array();
    for (const auto& [title, text] : describe_contents(file)) contents.push_back({{"kind", title}, {"text", text}});
    return print_json({{"can_train", obstacle.empty()},
                       {"reason", obstacle.empty() ? Json() : Json(obstacle)},
                       {"loss_tensors", tensors_json(plan, loss_tensors(plan))},
                       {"parameters", plan.weights},
                       {"trainable_parameters", plan.trainable_weights},
                       {"macs", plan.macs * batch},
                       {"memory_bytes", plan.memory_bytes},
                       {"inputs", tensors_json(plan, plan.graph.inputs)},
                       {"outputs", tensors_json(plan, plan.graph.outputs)},
                       {"operators", operators_json(plan)},
                       {"other_subgraphs", others},
                       {"contents", contents}});
  }
  print_operators(arguments, plan);
  for (size_t index = 1; index < model.graphs.size(); ++index) {
    print_line(arguments, fmt::format("Subgraph {} \"{}\":", index, model.graphs[index].name));
    print_operators(arguments, compile(model.graphs[index], for_others));
  }
  print_line(arguments, "* has a gradient of the same shape.");
  for (const auto& [title, text] : describe_contents(file))
    print_line(arguments, fmt::format("{}: {}", title, text));
  print_line(
      arguments,
      fmt::format(
          "{} parameters, {} of them trained. A batch of {} takes {} multiply-adds forward, and {} to train.",
          plan.weights, plan.trainable_weights, batch, plan.macs * batch, describe_bytes(plan.memory_bytes)));
  if (const Backend* backend = plan.request.backend)
    print_line(arguments, fmt::format("{} runs {:.1f}% of the multiply-adds, and takes {} of the batch at a time.",
                                      backend->facts().name, 100 * device_share(plan),
                                      plan.shard < batch ? std::to_string(plan.shard) : "all"));
  if (!obstacle.empty()) print_line(arguments, "It cannot be trained: " + obstacle + ".");
}

}  // namespace hone::terminal
