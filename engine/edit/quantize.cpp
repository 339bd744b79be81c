#include "engine/edit/quantize.h"

#include <Eigen/Core>
#include <algorithm>
#include <set>

#include "engine/edit/biases.h"
#include "engine/edit/tidy.h"
#include "engine/edit/versions.h"
#include "engine/edit/weight_storage.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"
#include "engine/plan/plan.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

void store_halves(Tensor& tensor) {
  std::vector<Eigen::half> halves;
  for (const float value : real_values(tensor)) halves.emplace_back(std::clamp(value, -65504.0F, 65504.0F));
  tensor.type = DataType::Float16;
  tensor.data = Bytes(std::move(halves));
}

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

/// Stores filters that are float32, and the biases of integer layers whose own values or scales have changed.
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
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Operation& operation = graph.operations[index];
    if (plan.steps[index].bias == kNone) continue;
    const auto storage =
        std::ranges::find(filters, plan.values[operation.inputs[1]].source, &WeightStorage::tensor);
    if (storage == filters.end()) continue;
    const Tensor& input = layer_input(graph, operation);
    Tensor& filter = graph.tensors[storage->tensor];
    Tensor* bias = input.quantized() && operation.input(plan.steps[index].bias) != kNone
                       ? &graph.tensors[operation.inputs[plan.steps[index].bias]]
                       : nullptr;
    const bool trained = !filter.quantized();
    if (trained)
      store_in_8_bits(*storage, filter,
                      bias ? least_scales(*storage, *bias, input.quantization.scales[0]) : std::vector<float>());
    if (!bias ||
        (!trained && bias->quantized() && input.quantization == layer_input(plan.graph, operation).quantization))
      continue;
    Quantization quantization{filter.quantization.scales, std::vector<int64_t>(filter.quantization.scales.size())};
    for (float& scale : quantization.scales) scale *= input.quantization.scales[0];
    store_quantized(*bias, input.type == DataType::Int16 ? DataType::Int64 : DataType::Int32, quantization);
  }
}

/// Stores a trained constant that is neither a filter nor a bias.
void store_constant_like(Tensor& tensor, const Tensor& before, bool keep_scale) {
  if (before.type == DataType::Float16) return store_halves(tensor);
  if (!before.quantized()) return;
  const Quantization& old = before.quantization;
  if (keep_scale || size_of(before.type) != 1 || tensor.shape != before.shape)
    return store_quantized(tensor, before.type, old);
  if (before.type == DataType::Int8 && std::ranges::count(old.zero_points, 0) == std::ssize(old.zero_points)) {
    return store_in_8_bits({.axis = old.axis,
                            .channels = static_cast<int>(old.scales.size()),
                            .run = old.scales.size() > 1 ? strides(tensor.shape)[old.axis] : 1,
                            .before = old},
                           tensor);
  }
  const auto [low, high] = std::ranges::minmax(real_values(tensor));
  store_quantized(tensor, before.type, span_range(low, high, before.type));
}

bool is_layer_weight(const Plan& plan, const std::vector<WeightStorage>& filters, int tensor) {
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Operation& operation = plan.graph.operations[index];
    if (plan.steps[index].bias != kNone && operation.input(plan.steps[index].bias) == tensor &&
        !plan.graph.tensors[tensor].quantized() &&
        std::ranges::count(filters, plan.values[operation.inputs[1]].source, &WeightStorage::tensor)) {
      return true;
    }
  }
  return std::ranges::count(filters, tensor, &WeightStorage::tensor) > 0;
}

/// Training fills in the zeros of a sparse tensor, so it is stored whole, and its DENSIFY goes.
void drop_densify(Model& model, const Graph& original) {
  Graph& graph = model.graph();
  for (size_t index = graph.operations.size(); index-- > 0;) {
    const Operation operation = graph.operations[index];
    if (operation.type != "DENSIFY" || operation.input(0) == kNone || operation.outputs.empty() ||
        operation.inputs[0] >= std::ssize(original.tensors) ||
        graph.tensors[operation.inputs[0]].data == original.tensors[operation.inputs[0]].data)
      continue;
    graph.tensors[operation.inputs[0]].sparse = false;
    graph.operations.erase(graph.operations.begin() + static_cast<ptrdiff_t>(index));
    rename_tensor(model, operation.outputs[0], operation.inputs[0]);
  }
}

int converted(Graph& graph, int tensor, DataType type, const char* suffix) {
  const Tensor& like = graph.tensors[tensor];
  return graph.add({.name = like.name + suffix, .type = type, .shape = like.shape, .signature = like.signature});
}

}  // namespace

bool has_int8_activations(const Graph& graph) {
  return std::ranges::any_of(graph.tensors, [](const Tensor& tensor) {
    return tensor.quantized() && tensor.type == DataType::Int8 && !tensor.constant();
  });
}

void store_like(Model& model, const Graph& original, const Calibrate& calibrate) {
  Graph& graph = model.graph();
  if (graph == original) return;
  const Plan plan = compile(graph, {});
  const std::vector<WeightStorage> filters = filter_storage(graph, original, false);
  std::vector<DataType> types(graph.tensors.size(), DataType::Float32);
  std::vector<bool> moved(graph.tensors.size());
  for (size_t index = 0; index < types.size(); ++index) {
    const Tensor& tensor = graph.tensors[index];
    moved[index] =
        tensor.constant() && (tensor.origin == kNone ? !tensor.quantized() && tensor.real()
                                                     : tensor.data != original.tensors[tensor.origin].data);
    if (!tensor.constant() && tensor.origin != kNone && original.tensors[tensor.origin].quantized())
      types[index] = original.tensors[tensor.origin].type;
  }
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Operation& operation = graph.operations[index];
    const bool changes =
        std::ranges::any_of(operation.inputs, [&](int tensor) { return tensor != kNone && moved[tensor]; });
    for (const int tensor : operation.outputs) {
      moved[tensor] = changes && !graph.tensors[tensor].variable;
      if (operation.origin == kNone) types[tensor] = types[operation.inputs[0]];
    }
    if (operation.origin == kNone)
      graph.operations[index].version = operator_version(graph, operation, types[operation.outputs[0]]);
  }
  // An operator with integer inputs may tie scales together in ways that only a calibrated one is known not to.
  std::vector<bool> tied(types.size());
  for (const Operation& operation : graph.operations) {
    const Operator* rule = find_operator(operation.type);
    const bool integer = !operation.outputs.empty() && graph.tensors[operation.outputs[0]].quantized();
    for (const auto* tensors : {&operation.inputs, &operation.outputs}) {
      for (const int tensor : *tensors) {
        if (tensor == kNone) continue;
        tied[tensor] = tied[tensor] || (integer && (!rule || rule->scale != OutputScale::Calibrated));
        moved[tensor] = moved[tensor] && rule && rule->scale != OutputScale::FloatOnly;
      }
    }
  }
  quantize_activations(graph, types, moved, calibrate);
  store_layers(graph, plan, filters);
  for (int index = 0; index < std::ssize(tied); ++index) {
    Tensor& tensor = graph.tensors[index];
    if (tensor.constant() && tensor.type == DataType::Float32 && tensor.origin != kNone &&
        !is_layer_weight(plan, filters, index)) {
      store_constant_like(tensor, original.tensors[tensor.origin], tied[index]);
    }
  }
  drop_densify(model, original);
}

void store_as_float16(Graph& graph) {
  const Plan plan = compile(graph, {});
  std::set<int> weights;
  for (const Step& step : plan.steps) weights.insert(step.weights.begin(), step.weights.end());
  std::vector<Operation> widening;
  for (const int stored : weights) {
    const int widened = converted(graph, stored, DataType::Float32, "_float32");
    for (Operation& operation : graph.operations) std::ranges::replace(operation.inputs, stored, widened);
    store_halves(graph.tensors[stored]);
    widening.push_back({.type = "DEQUANTIZE", .inputs = {stored}, .outputs = {widened}, .version = 3});
  }
  graph.operations.insert(graph.operations.begin(), widening.begin(), widening.end());
}

void store_as_int8(Model& model, const Calibrate& calibrate) {
  Graph& graph = model.graph();
  add_missing_biases(graph);
  untie_biases(graph);
  const Plan plan = compile(graph, {});
  std::vector<DataType> types(graph.tensors.size(), DataType::Float32);
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    Operation& operation = graph.operations[index];
    const bool computed_filter = plan.steps[index].bias != kNone && operation.input(1) != kNone &&
                                 !plan.values[operation.inputs[1]].constant;
    require(plan.steps[index].support != Support::None && !plan.steps[index].stateful && !computed_filter &&
                find_operator(operation.type)->scale != OutputScale::FloatOnly,
            "Hone cannot make {} int8. Use {}", describe_operation(graph, index), keys::precision.with("float16"));
    for (int slot = 0; slot < std::ssize(operation.inputs); ++slot) {
      const bool layer_weight = plan.steps[index].bias != kNone && (slot == 1 || slot == plan.steps[index].bias);
      if (operation.inputs[slot] != kNone && !layer_weight) types[operation.inputs[slot]] = DataType::Int8;
    }
    for (const int tensor : operation.outputs) types[tensor] = DataType::Int8;
    if (graph.tensors[operation.outputs[0]].real())
      operation.version = operator_version(graph, operation, DataType::Int8);
  }
  const std::vector<WeightStorage> filters = filter_storage(graph, Graph(), true);
  quantize_activations(graph, types, std::vector<bool>(types.size()), calibrate);
  store_layers(graph, plan, filters);

  // The ports move to new float32 tensors, which take over their names.
  const auto float_port = [&](int& port, bool input) {
    if (!graph.tensors[port].quantized()) return;
    const int inner = port;
    port = converted(graph, inner, DataType::Float32, "");
    graph.tensors[inner].name += "_int8";
    graph.operations.insert(
        input ? graph.operations.begin() : graph.operations.end(),
        input ? Operation{"QUANTIZE", {port}, {inner}}
              : Operation{.type = "DEQUANTIZE", .inputs = {inner}, .outputs = {port}, .version = 2});
    for (Signature& signature : model.signatures) {
      for (Signature::Port& named : input ? signature.inputs : signature.outputs)
        named.tensor = signature.graph == 0 && named.tensor == inner ? port : named.tensor;
    }
  };
  for (int& port : graph.inputs) float_port(port, true);
  for (int& port : graph.outputs) float_port(port, false);
}

}  // namespace hone
