// Finds a model's variables, and what they start as.
#include "engine/edit/flow/streaming.h"

#include <map>

#include "engine/edit/flow/variables.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

std::map<std::string, std::vector<float>> first_values(const Model& model) {
  std::map<std::string, std::vector<float>> values;
  const auto call = std::ranges::find(model.graph().operations, "CALL_ONCE", &Operation::type);
  if (call == model.graph().operations.end()) return values;
  const int64_t index = call->options.integer("init_subgraph_index");
  require(index > 0 && index < std::ssize(model.graphs), "CALL_ONCE calls no subgraph");
  const Plan plan = compile(model.graphs[index], {});
  const std::vector<int> producer = producers(plan.graph);
  for (const Operation& operation : plan.graph.operations) {
    if (operation.type != "ASSIGN_VARIABLE") continue;
    require(operation.input(1) != kNone && plan.values[operation.inputs[1]].constant, "a first value is computed");
    values[variable_name(plan.graph, producer, operation)] = constant_values(plan, operation.inputs[1]);
  }
  return values;
}

std::vector<Streaming::Variable> find_variables(const Model& model) {
  const Plan plan = compile(model.graph(), {});
  const std::vector<int> producer = producers(plan.graph);
  std::map<std::string, Streaming::Variable> named;
  for (const Operation& operation : plan.graph.operations) {
    const bool reads = operation.type == "READ_VARIABLE";
    if (!reads && operation.type != "ASSIGN_VARIABLE") continue;
    Streaming::Variable& variable = named[variable_name(plan.graph, producer, operation)];
    require(reads ? operation.outputs.size() == 1 && variable.read == kNone && variable.written == kNone
                  : operation.input(1) != kNone,
            "a variable is read more than once in a call");
    (reads ? variable.read : variable.written) = reads ? operation.outputs[0] : operation.inputs[1];
  }
  require(!named.contains(""), "a variable has no name");
  std::map<std::string, std::vector<float>> first = first_values(model);
  std::vector<Streaming::Variable> variables;
  int64_t values = 0;
  for (auto& [name, variable] : named) {
    if (variable.read == kNone) continue;
    if (variable.written == kNone) variable.written = variable.read;
    const int64_t size = elements(plan.values[variable.read].shape);
    require((values += size) <= kMaxPlanningValues, "the state is too large");
    variable.first = first.contains(name) ? std::move(first[name]) : std::vector<float>(size);
    require(std::ssize(variable.first) == size && elements(plan.values[variable.written].shape) == size &&
                !plan.values[variable.written].constant,
            "a variable changes its size");
    variables.push_back(std::move(variable));
  }
  return variables;
}

}  // namespace

std::shared_ptr<const Streaming> find_streaming(const Model& model) {
  const Graph& graph = model.graph();
  if (graph.inputs.size() != 1 || std::ranges::count(graph.operations, "READ_VARIABLE", &Operation::type) == 0)
    return nullptr;
  Streaming streaming{.graph = graph, .window = graph};
  try {
    streaming.variables = find_variables(model);
  } catch (const Error&) {
    // A plan then names the variable's operator as its obstacle.
    return nullptr;
  }
  derive_window(streaming);
  return std::make_shared<const Streaming>(std::move(streaming));
}

Graph Streaming::restore(Graph trained) const {
  trained.tensors[graph.inputs.front()] = graph.tensors[graph.inputs.front()];
  for (const int index : changed) trained.operations[index] = graph.operations[index];
  const std::vector<int> producer = producers(trained);
  for (Operation& operation : trained.operations) {
    for (int& tensor : operation.inputs) {
      if (tensor != kNone && producer[tensor] != kNone && trained.operations[producer[tensor]].after != kNone)
        tensor = trained.operations[producer[tensor]].inputs[0];
    }
  }
  std::erase_if(trained.operations, [](const Operation& operation) { return operation.after != kNone; });
  return trained;
}

}  // namespace hone
