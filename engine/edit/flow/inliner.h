#pragma once

#include <functional>
#include <set>

#include "engine/edit/flow/unroll.h"

namespace hone {

/// Copies the operators of subgraphs to the end of an unrolled graph. It follows shapes, indices and truth values
/// as it goes, and computes those that do not depend on the data, such as a loop's counter.
class Inliner {
 public:
  using Tensors = std::vector<int>;
  /// Gives the results of a nested call, from its operands.
  using Call = std::function<Tensors(const Operation& call, const Tensors& operands)>;

  Inliner(Unrolled& result, Call call);

  /// Notes what an operator of the graph itself gives. To call for each in turn.
  void follow(const Operation& operation);
  /// Copies from now on are parts of this operator.
  void begin(int operation);
  /// Takes back all since begin().
  void abandon();

  const Graph& subgraph(int index);
  /// Copies a subgraph but for the `skipped` operators. Returns for each of its tensors the one that stands for it.
  Tensors copy(int index, const Tensors& arguments, const std::set<int>& skipped = {});
  /// The same, but returns only the subgraph's outputs.
  Tensors results(int index, const Tensors& arguments);
  /// Appends an operator with one output, which is stored like the tensor `like`.
  int add(Operation operation, Unrolled::Place role, Tensor like);
  int add_constant(Tensor tensor);

  const Tensor& tensor(int index) const { return result_.graph.tensors[index]; }
  const Shape& shape(int tensor) const { return shapes_[tensor]; }
  /// None if they depend on the data.
  std::optional<std::vector<float>> values(int tensor) const;

 private:
  /// What planning makes of one output of one operator.
  struct Finding {
    Shape shape;
    std::optional<Tensor> value;
  };
  /// An operator's last copy, which the next can often spare a look at, or use as it is.
  struct Earlier {
    Tensors inputs;
    Tensors outputs;
    std::vector<Finding> findings;
  };

  Tensor as_known(int tensor) const;
  std::vector<Finding> examine(const Operation& operation, const std::vector<Tensor>& outputs) const;
  Tensors append(Operation operation, Unrolled::Place role, std::vector<Tensor> outputs);

  Unrolled& result_;
  Call call_;
  std::vector<Shape> shapes_;
  std::map<int, Tensor> known_;  ///< The values of tensors that an operator still computes.
  std::map<Unrolled::Place, Earlier> earlier_;
  int within_ = kNone;
  size_t first_tensor_ = 0;
  size_t first_operation_ = 0;
  int64_t visited_ = 0;
};

}  // namespace hone
