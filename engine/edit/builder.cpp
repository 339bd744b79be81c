#include "engine/edit/builder.h"

#include "engine/edit/precision/versions.h"
#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {

std::string Builder::name(std::string_view kind) const { return fmt::format("{}_{}", kind, graph_.tensors.size()); }

int Builder::input(Shape shape, DataType type) {
  graph_.inputs.push_back(graph_.add(
      {.name = graph_.inputs.empty() ? "input" : name("input"), .type = type, .shape = std::move(shape)}));
  return graph_.inputs.back();
}

int Builder::constant(Shape shape, std::vector<float> values) {
  return graph_.add(float_constant(name("weights"), std::move(shape), std::move(values)));
}

int Builder::integers(Shape shape, std::vector<int> values) {
  return graph_.add(int_constant(name("indices"), std::move(shape), std::move(values)));
}

int Builder::apply(const std::string& type, std::vector<int> inputs, Options options,
                   const std::vector<DataType>& outputs) {
  Operation operation{.type = type, .inputs = std::move(inputs), .options = std::move(options)};
  for (const DataType output : outputs)
    operation.outputs.push_back(graph_.add({.name = name(type), .type = output}));
  Node node{operation};
  for (const int index : operation.inputs) {
    const Tensor* tensor = index == kNone ? nullptr : &graph_.tensors[index];
    node.inputs.push_back(
        tensor ? Operand{tensor, tensor->shape, tensor->constant() || tensor->variable ? tensor : nullptr}
               : Operand());
  }
  for (const int index : operation.outputs) node.outputs.push_back(&graph_.tensors[index]);
  const Operator* rule = find_operator(type);
  require(rule != nullptr, "Hone has no operator {}", type);
  const std::vector<Shape> shapes = rule->implementation.describe(node).traits().shapes;
  for (size_t slot = 0; slot < shapes.size(); ++slot)
    graph_.tensors[operation.outputs.at(slot)].shape = shapes[slot];
  operation.version = operator_version(graph_, operation);
  graph_.operations.push_back(operation);
  return operation.outputs.front();
}

}  // namespace hone
