#pragma once

#include "engine/model/graph.h"

namespace hone {

/// Appends float32 operators to a graph. Functions return the index of the tensor that they make.
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  int input(Shape shape, DataType type = DataType::Float32);
  int constant(Shape shape, std::vector<float> values);
  int integers(Shape shape, std::vector<int> values);
  int integers(const std::vector<int>& values) { return integers({static_cast<int>(values.size())}, values); }

  /// Adds an operator with outputs of these types, and returns the first. Throws if Hone could not run it.
  int apply(const std::string& type, std::vector<int> inputs, Options options = {},
            const std::vector<DataType>& outputs = {DataType::Float32});
  int softmax(int logits) { return apply("SOFTMAX", {logits}, make_options("SoftmaxOptions", {{"beta", 1.0}})); }

  Shape shape(int tensor) const { return graph_.tensors[tensor].shape; }

 private:
  std::string name(std::string_view kind) const;

  Graph& graph_;
};

}  // namespace hone
