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
  // The uses, as operator and slot, of each constant with each filter. ADD and MUL have none, and each counts
  // alone.
  std::map<std::pair<int, int>, std::vector<std::pair<int, int>>> layers;
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const Step& step = plan.steps[index];
    const std::vector<int>& inputs = graph.operations[index].inputs;
    // A subgraph's biases were untied before it was copied.
    if (graph.operations[index].within != kNone) continue;
    for (int slot = 0; slot < std::ssize(inputs); ++slot) {
      const bool bias = slot == step.bias;
      if ((!bias && step.category != Category::Arithmetic && step.category != Category::Recurrent) ||
          std::ranges::count(step.weights, inputs[slot]) == 0)
        continue;
      if (step.category == Category::Recurrent && plan.values[inputs[slot]].shape.size() > 1) continue;
      const int layer = bias ? plan.values[step.weights.front()].source : -1 - static_cast<int>(layers.size());
      layers[{plan.values[inputs[slot]].source, layer}].emplace_back(index, slot);
    }
  }
  for (const auto& [key, places] : layers) {
    const int source = key.first;
    // The last to use a tensor keeps it.
    if ((uses[source] -= static_cast<int>(places.size())) == 0) continue;
    Tensor copy = graph.tensors[source];
    if (graph.operations[places[0].first].inputs[places[0].second] != source)
      set_real_values(copy, real_values(copy));
    copy.name += "_" + std::to_string(graph.tensors.size());
    copy.sparse = false;
    if (!copy.quantized()) copy.origin = kNone;
    const int added = graph.add(copy);
    for (const auto& [index, slot] : places) graph.operations[index].inputs[slot] = added;
  }
}

void retie_biases(Graph& graph, const Graph& original) {
  const Plan plan = compile(original, {});
  for (Operation& operation : graph.operations) {
    for (size_t slot = 0; operation.origin != kNone && slot < operation.inputs.size(); ++slot) {
      const int shared = original.operations[operation.origin].input(slot);
      if (shared == kNone || shared == operation.inputs[slot] || plan.values[shared].source == kNone) continue;
      const Tensor& source = graph.tensors[plan.values[shared].source];
      const Tensor& copy = graph.tensors[operation.inputs[slot]];
      if (source == original.tensors[plan.values[shared].source] && copy.constant() && copy.shape == source.shape &&
          real_values(copy) == real_values(source)) {
        operation.inputs[slot] = shared;
      }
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
      const bool wide = input.type == DataType::Int16 && operation.options.text("quantized_bias_type") != "INT32";
      bias.type = wide ? DataType::Int64 : DataType::Int32;
      bias.data = Bytes(std::vector<uint8_t>(size_t{1} * channels * size_of(bias.type)));
      bias.quantization.scales = graph.tensors[operation.inputs[1]].quantization.scales;
      for (float& scale : bias.quantization.scales) scale *= input.quantization.scales[0];
      bias.quantization.zero_points.resize(bias.quantization.scales.size());
    }
    operation.inputs.resize(3);
    operation.inputs[2] = graph.add(bias);
  }
}

}  // namespace hone
