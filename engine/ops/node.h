#pragma once

#include "engine/model/graph.h"
#include "engine/ops/support.h"

namespace hone {

/// Rows and columns of zeros around an image, which are part of its shape but are not stored.
struct Border {
  int top = 0, bottom = 0, left = 0, right = 0;
};

/// One input of an operator, as far as planning knows it.
struct Operand {
  const Tensor* tensor = nullptr;  ///< Null for an optional input that was left out.
  Shape shape;                     ///< For one sample.
  /// A constant has one of these: the tensor that stores it, or the values that folding gave.
  const Tensor* stored = nullptr;
  const std::vector<float>* folded = nullptr;
  Border border;
};

/// How many values the planning of one graph may compute, and keep in tables.
inline constexpr int64_t kMaxPlanningValues = int64_t{1} << 26;

/// What finding an operator's meaning has shown, beyond its Traits.
struct Demands {
  enum class Use { None, Shape, Values };
  std::vector<Use> inputs;  ///< What the constructor looked at, by slot.
  int64_t planning_left = kMaxPlanningValues;
  double work = 0;  ///< Values visited for one sample, where that is more than the operands and multiply-adds.
  /// About how many bytes prepare() takes for the forward step, and more for the gradients of input and filter.
  double tables = 0, input_tables = 0, filter_tables = 0;
};

/// What an operator is made from. It points into a graph, so a meaning or a kernel copies what it keeps.
/// Every accessor throws a clause for the user, such as "input 1 is missing", if the file does not fit.
struct Node {
  const Operation& operation;
  std::vector<Operand> inputs;
  std::vector<const Tensor*> outputs;
  Arithmetic arithmetic = Arithmetic::Float;
  int norm_group = 0;  ///< See PlanRequest::norm_group.
  bool bfloat16 = false;
  int threads = 1;  ///< That a call of its kernel will usually have.
  mutable Demands demands;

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
  /// To call before computing so many values while planning. Throws past kMaxPlanningValues.
  void spend(double values) const;

 private:
  void note(size_t slot, Demands::Use use) const;
};

}  // namespace hone
