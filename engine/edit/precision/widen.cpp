#include "engine/edit/precision/widen.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/edit/flow/unroll.h"
#include "engine/edit/precision/versions.h"
#include "engine/edit/tidy.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

void make_range_explicit(Operation& operation, const Tensor& output) {
  const auto range = real_range(output);
  const std::string activation = operation.options.text("fused_activation_function");
  if (!range || range->first != 0 || (activation != "NONE" && activation != "RELU") ||
      operation.options.table == "ConcatenationOptions")
    return;
  const bool six = range->second > 5.9F && range->second < 6.1F;
  operation.options.set("fused_activation_function", six ? "RELU6" : "RELU");
}

/// In a float32 graph, whose inputs and outputs keep their names.
void remove_conversions(Model& model) {
  Graph& graph = model.graph();
  const std::vector<int> producer = producers(graph);
  std::set<int> outputs(graph.outputs.begin(), graph.outputs.end());
  std::map<int, int> renamed;
  const auto now = [&](int tensor) {
    while (renamed.contains(tensor)) tensor = renamed[tensor];
    return tensor;
  };
  std::erase_if(graph.operations, [&](const Operation& operation) {
    if (operation.type != "QUANTIZE" && operation.type != "DEQUANTIZE" && operation.type != "DENSIFY") return false;
    require(operation.input(0) != kNone && operation.outputs.size() == 1, "{} has no input or output",
            operation.type);
    const int input = now(operation.inputs[0]);
    const int output = now(operation.outputs[0]);
    const bool keeps_output = outputs.contains(output) && !outputs.contains(input) && producer[input] != kNone;
    if (input != output) renamed[keeps_output ? input : output] = keeps_output ? output : input;
    if (outputs.contains(output) && !keeps_output) outputs.insert(input);
    return true;
  });
  rename_tensors(model, now);
}

}  // namespace

void widen_to_float(Model& model) {
  Graph& graph = model.graph();
  const Plan plan = compile(graph, {});
  std::vector<int> changed;
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    Operation& operation = graph.operations[index];
    const bool quantized = std::ranges::any_of(
        operation.inputs, [&](int tensor) { return tensor != kNone && graph.tensors[tensor].quantized(); });
    require(!quantized || !plan.steps[index].stateful, "a streaming model keeps its precision");
    // An operator that only moves values, or calls a subgraph, takes any type, also where its shapes are open.
    const Operator* rule = find_operator(operation.type);
    const bool any_type = (rule && rule->scale == OutputScale::SameAsInput) || !called_graphs(operation).empty();
    require(!quantized || any_type || plan.steps[index].support != Support::None,
            "Hone cannot turn {} into float32: {}", describe_operation(graph, index), plan.steps[index].reason);
    if (operation.outputs.size() == 1) make_range_explicit(operation, graph.tensors[operation.outputs[0]]);
    operation.intermediates.clear();
    if (operation.options.text("quantized_bias_type").starts_with("INT"))
      operation.options.set("quantized_bias_type", "FLOAT32");
    if (quantized && !operation.custom) changed.push_back(index);
  }
  std::set<int> holders;
  for (const Tensor& tensor : graph.tensors) holders.insert(tensor.quantization.holder);
  for (Tensor& tensor : graph.tensors) {
    // Without an origin, the scales of blocks go with the other unused tensors.
    if (holders.contains(tensor.origin)) tensor.origin = kNone;
    tensor.sparse = false;
    if (!tensor.real() || tensor.type == DataType::Float32) continue;
    set_real_values(tensor, tensor.constant() ? real_values(tensor) : std::vector<float>());
  }

  for (const int index : changed)
    graph.operations[index].version = operator_version(graph, graph.operations[index]);
  remove_conversions(model);
}

}  // namespace hone
