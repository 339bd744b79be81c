#include "engine/plan/admission.h"

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// Multiply-adds of one operator for one sample. Those of all operators then fit 64 bits.
constexpr int64_t kMaxMacs = int64_t{1} << 40;

void check_storage(const Tensor& tensor) {
  require(size_of(tensor.type) > 0 || (tensor.type == DataType::Complex64 && !tensor.constant()),
          "tensor \"{}\" holds {} values", tensor.name, to_string(tensor.type));
  require(!tensor.encoded,
          "tensor \"{}\" is compressed, stored outside the file, or quantized in a way that Hone does not know",
          tensor.name);
  // The integer kernels count in steps from 0.
  const auto range = real_range(tensor);
  require(!range || (range->first <= 0 && range->second >= 0 && std::isfinite(range->second - range->first)),
          "tensor \"{}\" has a scale or zero point that its type cannot have", tensor.name);
}

void check_complex(const Node& node, const Meaning::Traits& traits) {
  const auto complex = [](const Tensor* tensor) { return tensor && tensor->type == DataType::Complex64; };
  const auto count =
      std::ranges::count_if(node.inputs, complex, &Operand::tensor) + std::ranges::count_if(node.outputs, complex);
  const bool passes = traits.view && count == 2 && complex(node.inputs[0].tensor) && complex(node.outputs[0]);
  require(count == 0 || (!node.constant(0) && (passes || (traits.complex && count == 1))),
          "it works on complex values");
}

void check_sizes(const Node& node, const Meaning::Traits& traits) {
  require(traits.shapes.size() == node.outputs.size(), "it has {} outputs, where it should have {}",
          node.outputs.size(), traits.shapes.size());
  for (const Shape& shape : traits.shapes) {
    require(shape.size() <= kMaxRank, "its output's rank is past the limit of {}", kMaxRank);
    elements(shape);
  }
  require(
      traits.macs <= kMaxMacs && std::max({traits.sample_scratch, traits.scratch, traits.packed}) <= kMaxElements,
      "it is past the limit of 2^40 multiply-adds or 2^30 working values. Use a model with a smaller input");
}

std::string_view why_unknown(const Operation& operation) {
  return operation.custom ? "it is a custom operator" : "it is not among Hone's operators";
}

Meaning describe_checked(const Node& node) {
  const Operator* rule = find_operator(node.operation.type);
  require(rule != nullptr, "{}", why_unknown(node.operation));
  require(!node.outputs.empty(), "it has no output");
  for (const Operand& operand : node.inputs) {
    if (operand.tensor) check_storage(*operand.tensor);
  }
  for (const Tensor* tensor : node.outputs) check_storage(*tensor);
  Meaning meaning = rule->implementation.describe(node);
  // An input that the operator never looked at would get no gradient, so it must be a constant.
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    require(!node.has(slot) || node.constant(slot) || node.demands.inputs[slot] != Demands::Use::None,
            "it has no use for input {}", slot);
  }
  check_complex(node, meaning.traits());
  check_sizes(node, meaning.traits());
  return meaning;
}

/// A loop over an empty tensor still goes through its other dimensions.
double volume(Shape shape) {
  std::ranges::replace(shape, 0, 1);
  return static_cast<double>(elements(shape));
}

/// In values for Node::spend().
double folding_cost(const Node& node, const Meaning::Traits& traits) {
  constexpr double kMacsPerValue = 16;
  if (traits.shape_only || (traits.widens && node.inputs[0].stored)) return 0;
  double cost = node.demands.work + node.demands.tables + static_cast<double>(traits.macs) / kMacsPerValue +
                static_cast<double>(traits.scratch + traits.sample_scratch + traits.packed);
  for (const Operand& operand : node.inputs) cost += volume(operand.shape);
  // A result is computed, and then copied.
  for (const Shape& shape : traits.shapes) cost += 2 * volume(shape);
  return cost;
}

}  // namespace

Node node_of(const Plan& plan, int index) {
  const Operation& operation = plan.graph.operations[index];
  Node node{.operation = operation,
            .arithmetic = plan.request.arithmetic,
            .norm_group = plan.request.norm_group,
            .bfloat16 = plan.request.bfloat16,
            .threads = std::max(1, plan.request.threads / plan.lanes)};
  for (const int tensor : operation.inputs) {
    Operand& operand = node.inputs.emplace_back();
    if (tensor == kNone) continue;
    const Value& value = plan.values[tensor];
    operand = {&plan.graph.tensors[tensor], value.shape,
               value.source == kNone ? nullptr : &plan.graph.tensors[value.source], value.folded.get(),
               value.border.value_or(Border())};
  }
  for (const int tensor : operation.outputs) node.outputs.push_back(&plan.graph.tensors[tensor]);
  node.demands.inputs.resize(node.inputs.size());
  return node;
}

Admission::Admission(const Plan& plan) : plan_(plan), planning_left_(kMaxPlanningValues / plan.request.graphs) {
  if (plan.request.objective) trainable_.insert(plan.request.trainable.begin(), plan.request.trainable.end());
}

Meaning Admission::admit(int operation) {
  const Node node = node_of(plan_, operation);
  node.demands.planning_left = planning_left_;
  try {
    Meaning meaning = describe_checked(node);
    const auto known = [](const Operand& input) { return !input.tensor || input.stored || input.folded; };
    if (meaning.traits().shape_only || std::ranges::all_of(node.inputs, known)) {
      node.spend(folding_cost(node, meaning.traits()));
    } else {
      charge_running(operation, node, meaning.traits());
    }
    planning_left_ = node.demands.planning_left;
    return meaning;
  } catch (const Error&) {
    // What a refused operator has spent is spent too.
    planning_left_ = node.demands.planning_left;
    throw;
  }
}

void Admission::charge_running(int operation, const Node& node, const Meaning::Traits& traits) {
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const Tensor* stored = node.inputs[slot].stored;
    if (!stored) continue;
    if (node.demands.inputs[slot] != Demands::Use::Shape)
      fixed_.insert(plan_.values[node.operation.inputs[slot]].source);
    // State that starts from zero takes no room in the file, and nor does a filter's second use.
    if (!stored->constant()) node.spend(volume(stored->shape));
    if (traits.integer && slot == 1 && !copied_.insert(stored->data.data()).second)
      node.spend(volume(stored->shape) / 4);
  }
  table_bytes_ += node.demands.tables;
  if (!trainable_.empty() && *trainable_.begin() < operation) table_bytes_ += node.demands.input_tables;
  if (trainable_.contains(operation)) table_bytes_ += node.demands.filter_tables;
}

int64_t Admission::table_bytes() const { return static_cast<int64_t>(std::min(table_bytes_, 0x1p60)); }

}  // namespace hone
