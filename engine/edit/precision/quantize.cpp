#include "engine/edit/precision/quantize.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/edit/precision/layer_storage.h"
#include "engine/edit/precision/versions.h"
#include "engine/edit/precision/weight_storage.h"
#include "engine/edit/tidy.h"
#include "engine/ops/registry.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

/// Stores a trained constant that is neither a filter nor a bias.
void store_constant_like(Tensor& tensor, const Tensor& before, bool keep_scale) {
  if (before.type == DataType::Float16) return store_halves(tensor);
  if (!before.quantized()) return;
  const Quantization& old = before.quantization;
  if ((keep_scale && before.packing == Packing::Plain) || size_of(before.type) != 1 || tensor.shape != before.shape)
    return store_quantized(tensor, before.type, old);
  if (before.type == DataType::Int8 && std::ranges::count(old.zero_points, 0) == std::ssize(old.zero_points)) {
    return store_in_8_bits(storage_like(before, tensor.shape, old.axis), tensor);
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

/// Stores these float32 constants as float16, each behind a DEQUANTIZE.
void store_behind_dequantize(Graph& graph, const std::set<int>& weights) {
  std::map<int, int> widened;
  std::vector<Operation> widening;
  for (const int stored : weights) {
    const Tensor like = graph.tensors[stored];
    widened[stored] = graph.add({.name = like.name + "_float32", .shape = like.shape, .signature = like.signature});
    store_halves(graph.tensors[stored]);
    widening.push_back({.type = "DEQUANTIZE", .inputs = {stored}, .outputs = {widened[stored]}, .version = 3});
  }
  const auto redirect = [&](std::vector<int>& tensors) {
    for (int& tensor : tensors) tensor = widened.contains(tensor) ? widened[tensor] : tensor;
  };
  for (Operation& operation : graph.operations) redirect(operation.inputs);
  redirect(graph.outputs);
  graph.operations.insert(graph.operations.begin(), widening.begin(), widening.end());
}

/// Weights that training has added are float16 where those of their layer were or, for a new layer, the last one's.
void halve_new_weights(Graph& graph, const Graph& original) {
  const Plan before = compile(original, {});
  const Plan plan = compile(graph, {});
  std::set<int> weights;
  bool halves = false;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    if (const int origin = graph.operations[index].origin; origin != kNone && !before.steps[origin].weights.empty())
      halves =
          original.tensors[before.values[before.steps[origin].weights.front()].source].type == DataType::Float16;
    for (const int tensor : plan.steps[index].weights) {
      const Tensor& own = graph.tensors[tensor];
      if (halves && own.constant() && own.origin == kNone && own.type == DataType::Float32) weights.insert(tensor);
    }
  }
  store_behind_dequantize(graph, weights);
}

}  // namespace

bool has_activations(const Graph& graph, DataType type) {
  return std::ranges::any_of(graph.tensors, [&](const Tensor& tensor) {
    return tensor.quantized() && tensor.type == type && !tensor.constant();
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
  for (Operation& operation : graph.operations) {
    if (operation.origin == kNone) operation.version = operator_version(graph, operation);
  }
  drop_densify(model, original);
  halve_new_weights(graph, original);
}

void store_as_float16(Graph& graph) {
  const Plan plan = compile(graph, {});
  std::set<int> weights;
  for (const Step& step : plan.steps) weights.insert(step.weights.begin(), step.weights.end());
  store_behind_dequantize(graph, weights);
}

}  // namespace hone
