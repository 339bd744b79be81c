#include "engine/edit/precision/clamps.h"

#include <algorithm>

#include "engine/ops/registry.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

/// Those that Hone can compute, and that do not merely repeat values which are clamped already.
std::vector<int> ranged_activations(const Graph& graph, const Graph& quantized) {
  const Plan plan = compile(graph, {});
  std::vector<bool> unknown(graph.tensors.size());
  std::vector<int> tensors;
  for (size_t index = 0; index < graph.operations.size(); ++index) {
    const Operation& operation = graph.operations[index];
    if (plan.steps[index].support == Support::None || plan.steps[index].stateful ||
        std::ranges::any_of(operation.inputs, [&](int input) { return input != kNone && unknown[input]; })) {
      for (const int output : operation.outputs) unknown[output] = true;
    } else if (!plan.steps[index].folded && operation.outputs.size() == 1 &&
               find_operator(operation.type)->scale != OutputScale::SameAsInput &&
               real_range(quantized.tensors[operation.outputs[0]])) {
      tensors.push_back(operation.outputs[0]);
    }
  }
  return tensors;
}

/// The tensor keeps its name and its readers.
void insert_bound(Graph& graph, int tensor, const std::string& type, float bound) {
  Tensor before = graph.tensors[tensor];
  before.name += "/before_" + type;
  before.origin = kNone;
  const int limit = graph.add(float_constant(graph.tensors[tensor].name + "/bound_of_" + type, {}, {bound}));
  const auto producer = graph.operations.begin() + producers(graph)[tensor];
  producer->outputs[0] = graph.add(std::move(before));
  graph.operations.insert(producer + 1, {type, {producer->outputs[0], limit}, {tensor}});
}

}  // namespace

void clamp_to_ranges(Graph& graph, const Graph& quantized, const Calibrate& calibrate) {
  const std::vector<int> tensors = ranged_activations(graph, quantized);
  if (tensors.empty()) return;
  const std::vector<Bounds> seen = calibrate(tensors);
  for (size_t slot = 0; slot < tensors.size(); ++slot) {
    const auto [low, high] = real_range(quantized.tensors[tensors[slot]]).value_or(std::pair(0.0F, 0.0F));
    // Converters leave outliers outside the range, and those hardly change a result.
    const float margin = (high - low) / 4;
    if (seen[slot].low < low - margin) insert_bound(graph, tensors[slot], "MAXIMUM", low);
    if (seen[slot].high > high + margin) insert_bound(graph, tensors[slot], "MINIMUM", high);
  }
}

}  // namespace hone
