#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/registry.h"
#include "engine/plan/admission.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

/// The tensors in those slots that are real constants of the file.
std::vector<int> stored_inputs(const Plan& plan, const Operation& operation, const std::vector<int>& slots) {
  std::vector<int> tensors;
  for (const int slot : slots) {
    const int tensor = operation.input(slot);
    if (tensor == kNone || plan.values[tensor].source == kNone) continue;
    const Tensor& stored = plan.graph.tensors[plan.values[tensor].source];
    if (stored.real() && stored.constant()) tensors.push_back(tensor);
  }
  return tensors;
}

void record(Plan& plan, int index, const Meaning& meaning) {
  const Operation& operation = plan.graph.operations[index];
  const Meaning::Traits& traits = meaning.traits();
  for (size_t slot = 0; slot < traits.shapes.size(); ++slot)
    plan.values[operation.outputs[slot]].shape = traits.shapes[slot];

  Step& step = plan.steps[index];
  step.folded = fold_constant(plan, index, meaning);
  if (step.folded) return;
  step.macs = traits.macs;
  step.bias = traits.bias;
  step.estimates = traits.estimates;
  const bool quantized = std::ranges::any_of(
      operation.inputs, [&](int tensor) { return tensor != kNone && plan.graph.tensors[tensor].quantized(); });
  step.simulated = plan.request.arithmetic == Arithmetic::Integer && quantized && !traits.integer && !traits.view &&
                   find_operator(operation.type)->scale != OutputScale::SameAsInput;
  step.view = traits.view;
  if (step.view) plan.values[operation.outputs[0]].root = plan.values[operation.inputs[0]].root;
  step.weights = stored_inputs(plan, operation, traits.weights);
  step.scalars = stored_inputs(plan, operation, traits.scalars);
}

bool concerns_variable(const Operation& operation) {
  const std::string& type = operation.type;
  return !operation.custom &&
         (type == "CALL_ONCE" || type == "VAR_HANDLE" || type == "READ_VARIABLE" || type == "ASSIGN_VARIABLE");
}

void mark_input_scaling(Plan& plan) {
  // The tensors that are the input, at most moved about, shifted or scaled.
  std::vector<bool> raw(plan.values.size());
  for (const int tensor : plan.graph.inputs) raw[tensor] = true;
  const auto raw_or_constant = [&](int tensor) {
    return tensor == kNone || raw[tensor] || plan.values[tensor].constant;
  };
  const auto one_for_each_feature = [&](int tensor) {
    return std::ranges::count_if(plan.values[tensor].shape, [](int size) { return size > 1; }) <= 1;
  };
  std::vector<int> scaling;
  bool other_weights = false;
  for (const int index : running_order(plan.graph)) {
    const Operation& operation = plan.graph.operations[index];
    const Step& step = plan.steps[index];
    const bool keeps_raw =
        (step.category == Category::Shape ? step.weights.empty() : step.category == Category::Arithmetic) &&
        std::ranges::all_of(operation.inputs, raw_or_constant) &&
        std::ranges::all_of(step.weights, one_for_each_feature);
    for (const int tensor : operation.outputs) raw[tensor] = keeps_raw;
    if (keeps_raw && !step.weights.empty()) scaling.push_back(index);
    other_weights |= !keeps_raw && !step.weights.empty();
  }
  for (const int index : scaling) plan.steps[index].scales_input = other_weights;
}

/// A WHILE, IF or composite is trained or frozen whole, so it counts as having the weights of its parts.
void gather_weights_of_parts(Plan& plan) {
  std::set<std::pair<int, int>> listed;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const int whole = plan.graph.operations[index].within;
    if (whole == kNone) continue;
    for (const int tensor : plan.steps[index].weights) {
      if (listed.emplace(whole, plan.values[tensor].source).second) plan.steps[whole].weights.push_back(tensor);
    }
  }
}

}  // namespace

Meanings infer_shapes(Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<bool> ready(graph.tensors.size());
  for (const int tensor : graph.inputs) ready[tensor] = true;
  const std::vector<int> producer = producers(graph);
  for (int index = 0; index < std::ssize(graph.tensors); ++index) {
    const Tensor& tensor = graph.tensors[index];
    // State starts from zero for every sample, which makes it a constant. So is a tensor with no values at all.
    const bool blank = producer[index] == kNone && (tensor.variable || elements(tensor.shape) == 0);
    const bool constant = !ready[index] && (tensor.constant() || blank);
    plan.values.push_back(
        {.shape = tensor.shape, .constant = constant, .source = constant ? index : kNone, .root = index});
    ready[index] = ready[index] || constant;
  }

  Admission admission(plan);
  Meanings meanings(graph.operations.size());
  plan.steps.resize(graph.operations.size());
  for (const int index : running_order(graph)) {
    const Operation& operation = graph.operations[index];
    Step& step = plan.steps[index];
    step.flows.resize(operation.inputs.size());
    step.reduced_axes.resize(operation.inputs.size());
    const Operator* rule = find_operator(operation.type);
    if (rule) step.category = rule->category;
    const bool dynamic = std::ranges::any_of(
        operation.inputs, [&](int tensor) { return tensor != kNone && plan.values[tensor].dynamic; });
    try {
      for (const int tensor : operation.inputs) {
        if (tensor != kNone)
          require(ready[tensor], "nothing before it writes tensor \"{}\"", graph.tensors[tensor].name);
      }
      for (const int tensor : operation.outputs) {
        require(!ready[tensor], "tensor \"{}\" has a value already", graph.tensors[tensor].name);
        ready[tensor] = true;
      }
      if (concerns_variable(operation)) {
        step.support = Support::Forward;
        step.stateful = true;
        continue;
      }
      require(!dynamic || !rule, "the shape of its input is known only while the model runs");
      meanings[index] = admission.admit(index);
      record(plan, index, *meanings[index]);
      step.support = rule->support;
    } catch (const Error& error) {
      meanings[index].reset();
      step.reason = error.what();
      // The shapes that the file declares let the rest of the graph be shown.
      for (const int tensor : operation.outputs) {
        plan.values[tensor].dynamic = graph.tensors[tensor].shape.empty() && !plan.values[tensor].constant;
        ready[tensor] = true;
      }
    }
  }
  freeze_filter_banks(plan);
  const auto fixed = [&](int tensor) { return admission.is_fixed(plan.values[tensor].source); };
  for (Step& step : plan.steps) {
    std::erase_if(step.weights, fixed);
    std::erase_if(step.scalars, fixed);
  }
  mark_input_scaling(plan);
  gather_weights_of_parts(plan);
  plan.memory_bytes = admission.table_bytes();
  return meanings;
}

}  // namespace hone
