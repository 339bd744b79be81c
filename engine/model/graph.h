#pragma once

#include <string>
#include <vector>

#include "engine/model/options.h"
#include "engine/model/tensor.h"

namespace hone {

struct Operation {
  std::string type;  ///< As "CONV_2D", or a custom operator's own name.
  std::vector<int> inputs;
  std::vector<int> outputs;
  Options options;
  int version = 1;
  bool custom = false;
  Bytes custom_options;
  std::vector<int> intermediates;  ///< Tensors that hold only the scales of an integer LSTM's inner values.
  int origin = kNone;              ///< Its index in the file that it was read from, which holds its rarer fields.
  /// For one that training has appended: the operator directly after which it runs. No file has such operators.
  int after = kNone;
  /// For one that unrolling has appended: the WHILE, IF or composite that it is a part of, and runs before.
  int within = kNone;
  /// For such a one, its subgraph and its index there. One that only joins the copies has an index below 0.
  std::pair<int, int> copy_of;

  int input(size_t slot) const { return slot < inputs.size() ? inputs[slot] : kNone; }
  bool operator==(const Operation&) const = default;
};

/// One subgraph. Operations are in the order that they run, but for Operation::after and ::within, and refer to
/// tensors by index.
struct Graph {
  std::string name;
  std::vector<Tensor> tensors;
  std::vector<Operation> operations;
  std::vector<int> inputs;
  std::vector<int> outputs;

  /// Appends a tensor and returns its index.
  int add(Tensor tensor);
  bool operator==(const Graph&) const = default;
};

/// The indices of all operations, in the order that they run.
std::vector<int> running_order(const Graph& graph);

/// For each operation, the one that is shown for it: itself or, for the steps of a loop, the last step's.
std::vector<int> representatives(const Graph& graph);

/// For each tensor, the operation that writes it, or kNone.
std::vector<int> producers(const Graph& graph);
/// For each tensor, the operations that read it, once for each use.
std::vector<std::vector<int>> consumers(const Graph& graph);

/// As "CONV_2D #3", for messages.
std::string describe_operation(const Graph& graph, int index);

}  // namespace hone
