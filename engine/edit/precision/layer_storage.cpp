#include "engine/edit/precision/layer_storage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace hone {
namespace {

/// The activation that a layer with a filter in slot 1 convolves.
const Tensor& layer_input(const Graph& graph, const Operation& operation) {
  return graph.tensors[operation.inputs[operation.type == "TRANSPOSE_CONV" ? 2 : 0]];
}

/// For each scale of a filter, the least at which its bias fits an int32 with room for the sums.
std::vector<float> least_scales(const WeightStorage& storage, const Tensor& bias, float input_scale) {
  std::vector<float> least(storage.channels);
  const std::vector<float> values = real_values(bias);
  for (size_t i = 0; i < values.size(); ++i)
    least[i % least.size()] = std::max(least[i % least.size()], std::abs(values[i]) / input_scale * 0x1p-30F);
  return least;
}

}  // namespace

void store_layers(Graph& graph, const Plan& plan, const std::vector<WeightStorage>& filters) {
  // A layer that is used twice sees two input scales, and needs a bias for each.
  std::set<int> seen;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    Operation& operation = graph.operations[index];
    const int slot = plan.steps[index].bias;
    if (slot == kNone || operation.input(slot) == kNone || !layer_input(graph, operation).quantized()) continue;
    if (!seen.insert(operation.inputs[slot]).second && !graph.tensors[operation.inputs[slot]].quantized())
      operation.inputs[slot] = graph.add(graph.tensors[operation.inputs[slot]]);
  }
  std::map<int, const WeightStorage*> by_tensor;
  for (const WeightStorage& storage : filters) by_tensor[storage.tensor] = &storage;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Operation& operation = graph.operations[index];
    if (plan.steps[index].bias == kNone) continue;
    const auto found = by_tensor.find(plan.values[operation.inputs[1]].source);
    if (found == by_tensor.end()) continue;
    const WeightStorage* storage = found->second;
    const Tensor& input = layer_input(graph, operation);
    Tensor& filter = graph.tensors[storage->tensor];
    Tensor* bias = input.quantized() && operation.input(plan.steps[index].bias) != kNone
                       ? &graph.tensors[operation.inputs[plan.steps[index].bias]]
                       : nullptr;
    const bool wide = input.type == DataType::Int16 && operation.options.text("quantized_bias_type") != "INT32";
    const bool trained = !filter.quantized();
    if (trained)
      store_in_8_bits(
          *storage, filter,
          bias && !wide ? least_scales(*storage, *bias, input.quantization.scales[0]) : std::vector<float>());
    if (!bias ||
        (!trained && bias->quantized() && input.quantization == layer_input(plan.graph, operation).quantization))
      continue;
    Quantization quantization{filter.quantization.scales, std::vector<int64_t>(filter.quantization.scales.size())};
    for (float& scale : quantization.scales) scale *= input.quantization.scales[0];
    store_quantized(*bias, wide ? DataType::Int64 : DataType::Int32, quantization);
  }
}

}  // namespace hone
