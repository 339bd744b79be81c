// A graph that calls subgraphs is seen as one plain graph. Each step of a WHILE, both branches of an IF and a
// composite's decomposition are copied into it, and the steps of a loop share their weights. The graph's own
// operators and tensors keep their indices: the calling operator stays, and hands over the copies' results.
#pragma once

#include <map>
#include <memory>

#include "engine/model/model.h"

namespace hone {

struct Unrolled {
  using Place = std::pair<int, int>;  ///< A subgraph, and an index in it.

  /// A variable that the graph only reads, and that other subgraphs give a constant. It counts as weights.
  struct Variable {
    int tensor = kNone;
    std::vector<Place> assignments;  ///< The ASSIGN_VARIABLE operators.
  };

  Model model;                  ///< What it was made from.
  std::map<int, Graph> called;  ///< The subgraphs that were copied, with their biases untied.
  Graph graph;
  /// The tensors of `graph` that stand for one of a subgraph. A constant has only one.
  std::map<Place, std::vector<int>> copies;
  std::vector<Variable> variables;

  /// For a model whose first graph is `graph`, with other weights or a new head: gives that graph its calls back,
  /// and the subgraphs their weights. The tensors of the copies stay, unused.
  void roll_up(Model& trained) const;
};

/// Null if the first graph calls no subgraph and has no such variable. A call that cannot be unrolled, such as a
/// loop whose count depends on the data, is left with the reason, which a plan then gives.
std::shared_ptr<const Unrolled> unroll(const Model& model);

/// The first graph, unrolled if there is anything to unroll.
Graph unrolled_graph(const Model& model);

/// The subgraphs that an operator runs, other than to set up variables.
std::vector<int> called_graphs(const Operation& operation);

}  // namespace hone
