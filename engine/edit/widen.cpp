#include "engine/edit/widen.h"

#include <algorithm>

#include "engine/edit/tidy.h"
#include "engine/edit/versions.h"
#include "engine/model/error.h"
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

}  // namespace

void widen_to_float(Model& model) {
  Graph& graph = model.graph();
  const Plan plan = compile(graph, {});
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    Operation& operation = graph.operations[index];
    const bool quantized = std::ranges::any_of(
        operation.inputs, [&](int tensor) { return tensor != kNone && graph.tensors[tensor].quantized(); });
    require(!quantized || !plan.steps[index].stateful, "a streaming model keeps its precision");
    require(!quantized || plan.steps[index].support != Support::None, "Hone cannot turn {} into float32: {}",
            describe_operation(graph, index), plan.steps[index].reason);
    if (operation.outputs.size() == 1) make_range_explicit(operation, graph.tensors[operation.outputs[0]]);
    operation.intermediates.clear();
    if (quantized && !operation.custom) operation.version = operator_version(graph, operation, DataType::Float32);
  }
  for (Tensor& tensor : graph.tensors) {
    tensor.sparse = false;
    if (!tensor.real() || tensor.type == DataType::Float32) continue;
    set_real_values(tensor, tensor.constant() ? real_values(tensor) : std::vector<float>());
  }

  const auto is_output = [&](int tensor) { return std::ranges::count(graph.outputs, tensor) > 0; };
  for (size_t index = 0; index < graph.operations.size();) {
    const Operation operation = graph.operations[index];
    if (operation.type != "QUANTIZE" && operation.type != "DEQUANTIZE" && operation.type != "DENSIFY") {
      ++index;
      continue;
    }
    require(operation.input(0) != kNone && operation.outputs.size() == 1, "{} has no input or output",
            operation.type);
    graph.operations.erase(graph.operations.begin() + static_cast<ptrdiff_t>(index));
    const int input = operation.inputs[0];
    const int output = operation.outputs[0];
    // The graph's inputs and outputs keep their names.
    if (is_output(output) && !is_output(input) && producers(graph)[input] != kNone) {
      rename_tensor(model, input, output);
    } else {
      rename_tensor(model, output, input);
    }
  }
}

}  // namespace hone
