#include "engine/edit/tidy.h"

#include <algorithm>

namespace hone {
namespace {

template <class Visit>
void each_reference(Graph& graph, Visit visit) {
  const auto each = [&](std::vector<int>& tensors) {
    for (int& tensor : tensors) {
      if (tensor != kNone) visit(tensor);
    }
  };
  each(graph.inputs);
  each(graph.outputs);
  for (Operation& operation : graph.operations) {
    each(operation.inputs);
    each(operation.outputs);
    each(operation.intermediates);
  }
}

template <class Visit>
void each_reference(Model& model, Visit visit) {
  each_reference(model.graph(), visit);
  for (Signature& signature : model.signatures) {
    if (signature.graph != 0) continue;
    for (Signature::Port& port : signature.inputs) visit(port.tensor);
    for (Signature::Port& port : signature.outputs) visit(port.tensor);
  }
}

/// By operator: whether nothing depends on it. One without outputs is there for its effect.
std::vector<bool> dead_operations(const Graph& graph) {
  std::vector<bool> read(graph.tensors.size());
  for (const int tensor : graph.outputs) read[tensor] = true;
  std::vector<bool> dead(graph.operations.size());
  for (size_t index = dead.size(); index-- > 0;) {
    const Operation& operation = graph.operations[index];
    dead[index] = !operation.outputs.empty() &&
                  std::ranges::none_of(operation.outputs, [&](int tensor) { return read[tensor]; });
    for (const int tensor : operation.inputs) {
      if (tensor != kNone && !dead[index]) read[tensor] = true;
    }
  }
  return dead;
}

}  // namespace

void rename_tensor(Model& model, int from, int to) {
  rename_tensors(model, [&](int tensor) { return tensor == from ? to : tensor; });
}

void rename_tensors(Model& model, const std::function<int(int)>& renamed) {
  each_reference(model, [&](int& tensor) { tensor = renamed(tensor); });
}

void remove_unused(Model& model, const Graph& before) {
  Graph& graph = model.graph();
  const std::vector<bool> dead = dead_operations(graph);
  const std::vector<bool> was_dead = dead_operations(before);
  std::vector<Operation> operations;
  for (size_t index = 0; index < dead.size(); ++index) {
    const int origin = graph.operations[index].origin;
    if (!dead[index] || (origin != kNone && was_dead[origin])) operations.push_back(graph.operations[index]);
  }
  graph.operations = std::move(operations);

  std::vector<bool> used(graph.tensors.size());
  std::vector<bool> was_used(before.tensors.size());
  Graph earlier = before;
  each_reference(model, [&](int tensor) { used[tensor] = true; });
  each_reference(earlier, [&](int tensor) { was_used[tensor] = true; });
  std::vector<Tensor> tensors;
  std::vector<int> moved;
  for (size_t index = 0; index < used.size(); ++index) {
    const int origin = graph.tensors[index].origin;
    moved.push_back(static_cast<int>(tensors.size()));
    if (used[index] || (origin != kNone && !was_used[origin])) tensors.push_back(graph.tensors[index]);
  }
  graph.tensors = std::move(tensors);
  each_reference(model, [&](int& tensor) { tensor = moved[tensor]; });
}

}  // namespace hone
