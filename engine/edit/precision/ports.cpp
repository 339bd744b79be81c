#include "engine/edit/precision/ports.h"

#include <algorithm>

#include "engine/edit/precision/versions.h"
#include "engine/edit/precision/weight_storage.h"
#include "engine/edit/tidy.h"
#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

/// The operator that does nothing but convert the port to or from integers, or kNone.
int conversion_at(const Graph& graph, int port, bool input) {
  const std::vector<int> users = consumers(graph)[port];
  const int index = input ? (users.size() == 1 ? users[0] : kNone) : users.empty() ? producers(graph)[port] : kNone;
  if (index == kNone) return kNone;
  const Operation& operation = graph.operations[index];
  if (!operation.type.ends_with("QUANTIZE") || operation.input(0) == kNone || operation.outputs.size() != 1)
    return kNone;
  return graph.tensors[input ? operation.outputs[0] : operation.inputs[0]].quantized() ? index : kNone;
}

/// Makes the port a new tensor like it, and returns the index of an operator between the two.
int add_conversion(Model& model, int& port, bool input) {
  Graph& graph = model.graph();
  const int inner = port;
  Tensor outer = graph.tensors[inner];
  outer.origin = kNone;
  graph.tensors[inner].name += "_" + to_string(outer.type);
  port = graph.add(std::move(outer));
  for (Signature& signature : model.signatures) {
    for (Signature::Port& named : input ? signature.inputs : signature.outputs)
      named.tensor = signature.graph == 0 && named.tensor == inner ? port : named.tensor;
  }
  const auto place = graph.operations.insert(input ? graph.operations.begin() : graph.operations.end(),
                                             {"QUANTIZE", {input ? port : inner}, {input ? inner : port}});
  return static_cast<int>(place - graph.operations.begin());
}

Quantization parameters_as(const Tensor& inner, DataType type) {
  if (type == DataType::Float32) return {};
  const auto [low, high] = real_range(inner).value_or(std::pair(0.0F, 0.0F));
  if (inner.type == DataType::Int16) return span_range(low, high, type);
  constexpr int kHalf = 128;
  return {inner.quantization.scales,
          {inner.quantization.zero_points[0] + (type == DataType::UInt8 ? kHalf : -kHalf)}};
}

void set_port_type(Model& model, int& port, bool input, DataType type) {
  Graph& graph = model.graph();
  if (!graph.tensors[port].real() || graph.tensors[port].type == type) return;
  int index = conversion_at(graph, port, input);
  require(index != kNone || graph.tensors[port].quantized(),
          "the model computes its {} \"{}\" in floats, so {} needs {}", input ? "input" : "output",
          graph.tensors[port].name, keys::ports.with(to_string(type)), keys::precision.with("int8"));
  if (index == kNone) index = add_conversion(model, port, input);
  Operation& conversion = graph.operations[index];
  const int inner = input ? conversion.outputs[0] : conversion.inputs[0];
  if (graph.tensors[inner].type == type) {
    graph.operations.erase(graph.operations.begin() + index);
    graph.tensors[inner].name = graph.tensors[port].name;
    return rename_tensor(model, port, inner);
  }
  require(graph.tensors[inner].type != DataType::Int16 || type != DataType::UInt8,
          "no operator converts between uint8 and 16-bit activations. Use {}", keys::ports.with("int8"));
  graph.tensors[port].type = type;
  graph.tensors[port].quantization = parameters_as(graph.tensors[inner], type);
  conversion = {!input && type == DataType::Float32 ? "DEQUANTIZE" : "QUANTIZE", conversion.inputs,
                conversion.outputs};
  conversion.version = operator_version(graph, conversion);
}

}  // namespace

void set_port_types(Model& model, DataType type) {
  for (int& port : model.graph().inputs) set_port_type(model, port, true, type);
  for (int& port : model.graph().outputs) set_port_type(model, port, false, type);
}

}  // namespace hone
