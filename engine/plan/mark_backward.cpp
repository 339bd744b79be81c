#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"
#include "engine/plan/passes.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

/// A converter stores an open dimension as 1, which few models can run with.
std::string open_size_hint(const Plan& plan) {
  for (const int index : plan.graph.inputs) {
    const Tensor& input = plan.graph.tensors[index];
    for (size_t axis = 1; axis < std::min(input.signature.size(), input.shape.size()); ++axis) {
      if (input.signature[axis] == -1 && input.shape[axis] == 1)
        return fmt::format(". Its input {} has an open size, which {} sets", to_string(input.signature),
                           keys::input_shape);
    }
  }
  return "";
}

void list_forward(Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<bool> given(graph.tensors.size());
  std::vector<bool> wanted(graph.tensors.size());
  for (const int tensor : plan.request.inputs) given[tensor] = true;
  for (const int tensor : plan.request.outputs) wanted[tensor] = true;
  std::vector<int> order = running_order(graph);
  std::ranges::reverse(order);
  for (const int index : order) {
    const Operation& operation = graph.operations[index];
    Step& step = plan.steps[index];
    const auto missing = [&](int tensor) { return wanted[tensor] && !given[tensor]; };
    if (step.folded || std::ranges::none_of(operation.outputs, missing)) continue;
    plan.forward.push_back(index);
    if (step.stateful) {
      step.support = Support::None;
      step.reason = "it keeps state between calls, in a way that Hone cannot unroll over a window";
    }
    if (step.support == Support::None) {
      plan.obstacle = fmt::format("Hone cannot run {}: {}{}", describe_operation(graph, index), step.reason,
                                  find_operator(operation.type) ? open_size_hint(plan) : "");
    }
    for (const int tensor : operation.outputs) given[tensor] = true;
    for (const int tensor : operation.inputs) {
      if (tensor != kNone) wanted[tensor] = true;
    }
  }
  std::ranges::reverse(plan.forward);
  for (size_t tensor = 0; tensor < wanted.size() && plan.obstacle.empty(); ++tensor) {
    if (!wanted[tensor] || given[tensor] || plan.values[tensor].constant) continue;
    plan.obstacle = fmt::format("nothing gives tensor \"{}\" a value", graph.tensors[tensor].name);
  }
}

/// By tensor: whether the loss's gradient could reach it.
std::vector<bool> reached_by_loss(const Plan& plan) {
  std::vector<bool> reached(plan.values.size());
  for (const Objective* objective : objectives(plan.request)) reached[objective->tensor] = true;
  for (auto index = plan.forward.rbegin(); index != plan.forward.rend(); ++index) {
    const Operation& operation = plan.graph.operations[*index];
    const bool passes = std::ranges::any_of(operation.outputs, [&](int tensor) { return reached[tensor]; });
    if (!passes || plan.steps[*index].support != Support::Train) continue;
    for (const int tensor : operation.inputs) {
      if (tensor != kNone && plan.graph.tensors[tensor].real()) reached[tensor] = true;
    }
  }
  return reached;
}

/// Returns its size.
int64_t add_parameter(Plan& plan, int tensor) {
  const int64_t size = elements(plan.values[tensor].shape);
  plan.values[tensor].parameter = static_cast<int>(plan.parameters.size());
  plan.parameters.push_back({tensor, plan.parameter_floats, size});
  plan.parameter_floats += round_up(size, kLine);
  return size;
}

void list_parameters(Plan& plan, const std::vector<bool>& reached) {
  std::vector<bool> chosen(plan.steps.size());
  for (const int index : plan.request.trainable) {
    if (index < 0 || index >= std::ssize(chosen)) continue;
    chosen[index] = true;
    if (plan.steps[index].weights.empty()) plan.steps[index].weights = plan.steps[index].scalars;
  }
  for (const int index : plan.forward) {
    if (const int whole = plan.graph.operations[index].within; whole != kNone) chosen[index] = chosen[whole];
    for (const int tensor : plan.steps[index].weights) {
      const int source = plan.values[tensor].source;
      if (!chosen[index] || !reached[tensor] || plan.values[source].parameter != kNone) continue;
      plan.trainable_weights += add_parameter(plan, source);
    }
  }
  plan.weight_floats = plan.parameter_floats;
  for (const int index : plan.forward) {
    const int slot = plan.steps[index].estimates;
    if (slot == kNone || !chosen[index] || plan.request.norm_group == 0) continue;
    const int tensor = plan.graph.operations[index].inputs[slot];
    if (reached[tensor]) add_parameter(plan, tensor);
  }
  for (Value& value : plan.values) {
    if (value.source != kNone) value.parameter = plan.values[value.source].parameter;
  }
}

}  // namespace

void mark_backward(Plan& plan) {
  list_forward(plan);
  if (!plan.request.objective) return;
  const std::vector<bool> reached = reached_by_loss(plan);
  list_parameters(plan, reached);

  // Whether a tensor changes when a parameter does.
  std::vector<bool> varies(plan.values.size());
  for (size_t tensor = 0; tensor < varies.size(); ++tensor) varies[tensor] = plan.values[tensor].parameter != kNone;
  for (const int index : plan.forward) {
    const Operation& operation = plan.graph.operations[index];
    Step& step = plan.steps[index];
    if (step.support != Support::Train ||
        std::ranges::none_of(operation.outputs, [&](int tensor) { return reached[tensor]; }))
      continue;
    for (size_t slot = 0; slot < operation.inputs.size(); ++slot) {
      const int tensor = operation.inputs[slot];
      if (tensor == kNone || !varies[tensor] || !reached[tensor] || static_cast<int>(slot) == step.estimates)
        continue;
      step.flows[slot] = Flow::Write;
      step.backward = true;
    }
    if (!step.backward) continue;
    // An operator that shares its filter with a chosen one is trained with it.
    step.trainable = std::ranges::any_of(step.weights, [&](int tensor) { return varies[tensor]; });
    for (const int tensor : operation.outputs) varies[tensor] = true;
    plan.backward.push_back(index);
  }
  std::ranges::reverse(plan.backward);
}

}  // namespace hone
