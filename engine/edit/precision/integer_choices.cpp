#include "engine/edit/precision/integer_choices.h"

#include <algorithm>

#include "engine/edit/flow/unroll.h"
#include "engine/edit/precision/versions.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

OutputScale scale_rule(const Operation& operation) {
  const Operator* rule = find_operator(operation.type);
  return rule ? rule->scale : OutputScale::FloatOnly;
}

/// By tensor: whether Hone can compute it, and so calibrate it.
std::vector<bool> measurable_tensors(const Model& model) {
  const Plan plan = compile(unrolled_graph(model), {});
  std::vector<bool> measurable(plan.values.size(), true);
  for (const int index : running_order(plan.graph)) {
    const Operation& operation = plan.graph.operations[index];
    require(operation.type != "READ_VARIABLE", "a streaming model keeps its precision");
    const bool runs =
        plan.steps[index].support != Support::None &&
        std::ranges::all_of(operation.inputs, [&](int input) { return input == kNone || measurable[input]; });
    for (const int output : operation.outputs) measurable[output] = runs;
  }
  return measurable;
}

/// By operator: whether it meets the huge negative numbers with which attention masks its scores. No range holds
/// both those and the scores.
std::vector<bool> masking_operators(const Plan& plan) {
  const Graph& graph = plan.graph;
  std::vector<bool> masked(graph.tensors.size());
  std::vector<bool> masking;
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    const bool meets = std::ranges::any_of(real_slots(plan, index), [&](int slot) {
      return masked[operation.inputs[slot]] || holds_mask(graph.tensors[operation.inputs[slot]]);
    });
    masking.push_back(meets);
    const bool passes = plan.steps[index].category == Category::Shape || operation.type == "ADD" ||
                        operation.type == "SUB" || operation.type == "MUL";
    for (const int output : operation.outputs) masked[output] = meets && passes;
  }
  return masking;
}

bool can_be_integer(const Plan& plan, int index, const IntegerForm& form) {
  const Operation& operation = plan.graph.operations[index];
  const Step& step = plan.steps[index];
  const auto stored = [&](int slot) {
    return operation.input(slot) == kNone || plan.graph.tensors[operation.inputs[slot]].constant();
  };
  const bool layer = step.category == Category::Convolution || operation.type == "FULLY_CONNECTED";
  const std::string activation = operation.options.text("fused_activation_function");
  return step.support != Support::None && scale_rule(operation) != OutputScale::FloatOnly &&
         !real_slots(plan, index).empty() &&
         (form.activations == DataType::Int8 || has_int16_form(operation.type)) && activation != "TANH" &&
         activation != "SIGN_BIT" && (!layer || (step.bias != kNone && stored(1) && stored(step.bias))) &&
         !form.kept_float.contains(operation.outputs[0]);
}

}  // namespace

bool holds_mask(const Tensor& tensor) {
  return tensor.constant() && !tensor.encoded && tensor.type == DataType::Float32 &&
         std::ranges::any_of(real_values(tensor), [](float value) { return !(value > -1e4F && value < 1e8F); });
}

bool is_mover(const Operation& operation) { return scale_rule(operation) == OutputScale::SameAsInput; }

std::vector<int> real_slots(const Plan& plan, int index) {
  const std::vector<int>& inputs = plan.graph.operations[index].inputs;
  const int bias = plan.steps[index].bias;
  std::vector<int> slots;
  for (int slot = 0; slot < std::ssize(inputs); ++slot) {
    if (inputs[slot] != kNone && plan.graph.tensors[inputs[slot]].real() &&
        (bias == kNone || (slot != 1 && slot != bias)))
      slots.push_back(slot);
  }
  return slots;
}

/// An operator that only moves values gains nothing from integers unless it lies between others that have them.
std::vector<bool> choose_integer_operators(const Model& model, const Plan& plan, const IntegerForm& form) {
  const Graph& graph = plan.graph;
  const std::vector<bool> measurable =
      form.called ? std::vector<bool>(graph.tensors.size(), true) : measurable_tensors(model);
  const std::vector<bool> masking = masking_operators(plan);
  std::vector<bool> integer(plan.steps.size());
  std::vector<bool> offered(graph.tensors.size());
  std::vector<bool> wanted(graph.tensors.size());
  for (const int port : graph.inputs) offered[port] = !form.called;
  for (const int port : graph.outputs) wanted[port] = !form.called;
  for (int index = 0; index < std::ssize(integer); ++index) {
    const Operation& operation = graph.operations[index];
    if (!can_be_integer(plan, index, form) || !measurable[operation.outputs[0]] || masking[index]) continue;
    const std::vector<int> slots = real_slots(plan, index);
    integer[index] = !is_mover(operation) || std::ranges::any_of(slots, [&](int slot) {
      return offered[operation.inputs[slot]];
    }) || std::ranges::all_of(slots, [&](int slot) { return graph.tensors[operation.inputs[slot]].constant(); });
    for (const int output : operation.outputs) offered[output] = integer[index];
  }
  for (int index = static_cast<int>(integer.size()) - 1; index >= 0; --index) {
    const Operation& operation = graph.operations[index];
    const auto of_use = [&](int output) { return wanted[output] || !graph.tensors[output].real(); };
    if (is_mover(operation) && plan.steps[index].weights.empty() && std::ranges::none_of(operation.outputs, of_use))
      integer[index] = false;
    for (const int slot : integer[index] ? real_slots(plan, index) : std::vector<int>())
      wanted[operation.inputs[slot]] = true;
  }
  return integer;
}

std::set<std::pair<int, int>> operands_to_rescale(const Plan& plan, const std::vector<bool>& integer,
                                                  const Calibrate& calibrate) {
  const Graph& graph = plan.graph;
  const std::vector<std::vector<int>> users = consumers(graph);
  std::vector<OutputScale> rules(graph.tensors.size(), OutputScale::Calibrated);
  std::set<std::pair<int, int>> rescaled;
  std::vector<std::pair<int, int>> doubtful;
  std::vector<int> measured;
  for (int index = 0; index < std::ssize(integer); ++index) {
    const Operation& operation = graph.operations[index];
    if (!integer[index]) continue;
    const std::vector<int> slots = real_slots(plan, index);
    const auto rule_at = [&](int slot) { return rules[operation.inputs[slot]]; };
    const bool alike = std::ranges::count(slots, rule_at(slots[0]), rule_at) == std::ssize(slots);
    for (const int output : operation.outputs)
      rules[output] = !is_mover(operation) ? scale_rule(operation)
                      : alike              ? rule_at(slots[0])
                                           : OutputScale::Calibrated;
    if (!is_mover(operation) || slots.size() == 1) continue;
    for (const int slot : slots) {
      const int input = operation.inputs[slot];
      if (rule_at(slot) != OutputScale::Calibrated) {
        if (!alike) rescaled.emplace(index, slot);
      } else if (users[input].size() > 1 && !graph.tensors[input].constant()) {
        doubtful.emplace_back(index, slot);
        measured.insert(measured.end(), {input, operation.outputs[0]});
      }
    }
  }
  const std::vector<Bounds> ranges = measured.empty() ? std::vector<Bounds>() : calibrate(measured);
  const auto span = [&](size_t place) { return ranges[place].high - ranges[place].low; };
  for (size_t place = 0; place < doubtful.size(); ++place) {
    if (1.25F * span(2 * place) < span(2 * place + 1)) rescaled.insert(doubtful[place]);
  }
  return rescaled;
}

}  // namespace hone
