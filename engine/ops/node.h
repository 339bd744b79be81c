#pragma once

#include "engine/model/graph.h"
#include "engine/ops/support.h"

namespace hone {

/// One input of an operator, as far as planning knows it.
struct Operand {
  const Tensor* tensor = nullptr;  ///< Null for an optional input that was left out.
  Shape shape;                     ///< For one sample.
  /// A constant has one of these: the tensor that stores it, or the values that folding gave.
  const Tensor* stored = nullptr;
  const std::vector<float>* folded = nullptr;
};

/// What an operator is made from. It points into a graph, so a kernel copies what it keeps.
/// Every accessor throws a clause for the user, such as "input 1 is missing", if the file does not fit.
struct Node {
  const Operation& operation;
  std::vector<Operand> inputs;
  std::vector<const Tensor*> outputs;
  Arithmetic arithmetic = Arithmetic::Float;

  const Options& options() const { return operation.options; }
  bool has(size_t slot) const { return slot < inputs.size() && inputs[slot].tensor; }
  bool constant(size_t slot) const { return has(slot) && (inputs[slot].stored || inputs[slot].folded); }
  const Shape& shape(size_t slot) const;
  const Shape& shape(size_t slot, size_t rank) const;
  int64_t size(size_t slot) const { return elements(shape(slot)); }

  /// The size of a step of a quantized input.
  float scale(size_t slot) const { return inputs[slot].tensor->quantization.scales[0]; }

  /// The values of an input that must be constant.
  std::vector<float> values(size_t slot) const;
  std::vector<int> integers(size_t slot) const;
  std::vector<int> integers(size_t slot, size_t count) const;
  int integer(size_t slot) const { return integers(slot, 1).front(); }
  /// An integer option that must be at least 1.
  int positive(std::string_view option) const;
};

}  // namespace hone
