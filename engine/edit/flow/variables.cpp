#include "engine/edit/flow/variables.h"

#include <algorithm>
#include <set>

#include "engine/ops/control.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

struct Assigned {
  Tensor value;
  std::vector<Unrolled::Place> places;
};

std::map<std::string, Assigned> constant_assignments(const Model& model) {
  std::set<int> signatures;
  for (const Signature& signature : model.signatures) signatures.insert(signature.graph);
  std::map<std::string, Assigned> found;
  for (int index = 1; index < std::ssize(model.graphs); ++index) {
    const Graph& graph = model.graphs[index];
    if (!graph.inputs.empty()) continue;
    const Plan plan = compile(graph, {.graphs = static_cast<int>(model.graphs.size())});
    const std::vector<int> producer = producers(graph);
    for (int place = 0; place < std::ssize(graph.operations); ++place) {
      const Operation& operation = graph.operations[place];
      const int value = operation.input(1);
      if (operation.type != "ASSIGN_VARIABLE" || value == kNone || !plan.values[value].constant) continue;
      const int source = plan.values[value].source;
      if (source == kNone ? !graph.tensors[value].real() : !graph.tensors[source].constant()) continue;
      Assigned& assigned = found[variable_name(graph, producer, operation)];
      if (assigned.places.empty() || signatures.contains(index)) {
        assigned.value = source != kNone
                             ? graph.tensors[source]
                             : float_constant("", plan.values[value].shape, constant_values(plan, value));
      }
      assigned.places.emplace_back(index, place);
    }
  }
  found.erase("");
  return found;
}

}  // namespace

std::string variable_name(const Graph& graph, const std::vector<int>& producer, const Operation& operation) {
  const int handle = operation.input(0) == kNone ? kNone : producer[operation.inputs[0]];
  if (handle == kNone || graph.operations[handle].type != "VAR_HANDLE") return "";
  const Options& names = graph.operations[handle].options;
  return names.text("container") + "/" + names.text("shared_name");
}

void take_variables_as_weights(Unrolled& unrolled) {
  const Graph& file = unrolled.model.graph();
  if (std::ranges::count(file.operations, "READ_VARIABLE", &Operation::type) == 0) return;
  const std::vector<int> producer = producers(file);
  std::map<std::string, Assigned> assigned = constant_assignments(unrolled.model);
  for (const Operation& operation : file.operations) {
    for (const int input : operation.inputs) {
      if (operation.type != "READ_VARIABLE") assigned.erase(variable_name(file, producer, {.inputs = {input}}));
    }
  }
  std::map<std::string, int> tensors;
  for (Operation& operation : unrolled.graph.operations) {
    const auto found = assigned.find(variable_name(file, producer, operation));
    if (found == assigned.end()) continue;
    if (!tensors.contains(found->first)) {
      Tensor value = found->second.value;
      value.name = found->first.substr(found->first.find('/') + 1);
      value.origin = kNone;
      unrolled.variables.push_back({tensors[found->first] = unrolled.graph.add(value), found->second.places});
    }
    operation.type = control::kVariable;
    operation.inputs = {tensors[found->first]};
    operation.options = {std::string(control::kOptions)};
  }
}

void store_variables(const Unrolled& unrolled, Model& trained) {
  for (const Unrolled::Variable& variable : unrolled.variables) {
    const Tensor& value = trained.graph().tensors[variable.tensor];
    if (value == unrolled.graph.tensors[variable.tensor]) continue;
    for (const auto& [index, place] : variable.assignments) {
      Graph& graph = trained.graphs[index];
      int& given = graph.operations[place].inputs[1];
      if (graph.tensors[given].constant() && graph.tensors[given].shape == value.shape &&
          consumers(graph)[given].size() == 1) {
        set_real_values(graph.tensors[given], real_values(value));
      } else {
        given = graph.add(value);
      }
    }
  }
}

}  // namespace hone
