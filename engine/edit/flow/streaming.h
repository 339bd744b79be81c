// A streaming model takes a few new rows in each call, and keeps the rows that its layers still need in variables.
// It computes the same as a plain network over a window of the last so many rows, which is what trains.
#pragma once

#include <memory>

#include "engine/model/model.h"

namespace hone {

struct Streaming {
  struct Variable {
    int read = kNone;     ///< The tensor that a call gets its value as.
    int written = kNone;  ///< The tensor whose value it has in the next call.
    std::vector<float> first;
  };

  Graph graph;  ///< As the file has it.
  std::vector<Variable> variables;
  /// The plain network, in which operators and tensors keep their indices. Without one, `graph`.
  Graph window;
  std::string obstacle;      ///< Why there is no plain network. Empty if there is.
  std::vector<int> changed;  ///< The operators that it has in another form.

  const Shape& call_shape() const { return graph.tensors[graph.inputs.front()].shape; }
  /// From `window`, with other weights or a new head, to the graph that streams with those.
  Graph restore(Graph trained) const;
};

/// Null unless the model's first graph keeps state in variables, which Hone can give it call by call.
std::shared_ptr<const Streaming> find_streaming(const Model& model);

/// Gives `streaming` its window, or else its obstacle.
void derive_window(Streaming& streaming);

}  // namespace hone
