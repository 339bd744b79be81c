#include "engine/edit/biases.h"

#include <algorithm>
#include <map>

#include "engine/plan/plan.h"

namespace hone {

void untie_biases(Graph& graph) {
  const Plan plan = compile(graph, {});
  std::vector<int> uses(graph.tensors.size());
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    for (const int tensor : graph.operations[index].inputs) {
      if (tensor != kNone && !plan.steps[index].folded && plan.values[tensor].source != kNone)
        ++uses[plan.values[tensor].source];
    }
  }
  std::map<std::pair<int, int>, std::vector<int>> layers;  // The operators of each bias and filter.
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const Step& step = plan.steps[index];
    const int bias = step.bias == kNone ? kNone : graph.operations[index].input(step.bias);
    if (std::ranges::count(step.weights, bias))
      layers[{plan.values[bias].source, plan.values[step.weights.front()].source}].push_back(index);
  }
  for (const auto& [tensors, operations] : layers) {
    const int source = tensors.first;
    // The last layer to use a tensor keeps it.
    if ((uses[source] -= static_cast<int>(operations.size())) == 0) continue;
    Tensor copy = graph.tensors[source];
    if (graph.operations[operations.front()].inputs[plan.steps[operations.front()].bias] != source)
      set_real_values(copy, real_values(copy));
    copy.name += "_" + std::to_string(operations.front());
    copy.origin = kNone;
    copy.sparse = false;
    const int added = graph.add(copy);
    for (const int index : operations) graph.operations[index].inputs[plan.steps[index].bias] = added;
  }
}

void retie_biases(Graph& graph, const Graph& original) {
  const Plan plan = compile(original, {});
  for (Operation& operation : graph.operations) {
    if (operation.origin == kNone) continue;
    const int slot = plan.steps[operation.origin].bias;
    const int shared = slot == kNone ? kNone : original.operations[operation.origin].input(slot);
    if (shared == kNone || shared == operation.inputs[slot] || plan.values[shared].source == kNone) continue;
    const int source = plan.values[shared].source;
    if (graph.tensors[source] == original.tensors[source] && graph.tensors[operation.inputs[slot]].constant() &&
        real_values(graph.tensors[operation.inputs[slot]]) == real_values(graph.tensors[source])) {
      operation.inputs[slot] = shared;
    }
  }
}

void add_missing_biases(Graph& graph) {
  const Plan plan = compile(graph, {});
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    Operation& operation = graph.operations[index];
    const Step& step = plan.steps[index];
    if (step.category != Category::Convolution || step.bias != 2 || operation.input(2) != kNone) continue;
    const int channels = plan.values[operation.outputs[0]].shape.back();
    Tensor bias = float_constant(graph.tensors[operation.outputs[0]].name + "_bias", {channels},
                                 std::vector<float>(channels));
    if (const Tensor& input = graph.tensors[operation.inputs[0]]; input.quantized()) {
      bias.type = DataType::Int32;
      bias.quantization.scales = graph.tensors[operation.inputs[1]].quantization.scales;
      for (float& scale : bias.quantization.scales) scale *= input.quantization.scales[0];
      bias.quantization.zero_points.resize(bias.quantization.scales.size());
    }
    operation.inputs.resize(3);
    operation.inputs[2] = graph.add(bias);
  }
}

}  // namespace hone
