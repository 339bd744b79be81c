#include "engine/model/graph.h"
#include <algorithm>
#include <climits>
#include <numeric>

namespace hone {

int Graph::add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<int>(tensors.size()) - 1;
}

std::vector<int> running_order(const Graph& graph) {
  std::vector<int> order(graph.operations.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) {
    // Among those that follow one operator, the one that was appended last is the nearest to it.
    const int after = graph.operations[index].after;
    return after == kNone ? std::pair(index, INT_MIN) : std::pair(after, -index);
  });
  return order;
}

std::vector<int> producers(const Graph& graph) {
  std::vector<int> result(graph.tensors.size(), kNone);
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    for (const int tensor : graph.operations[index].outputs) result[tensor] = index;
  }
  return result;
}

std::vector<std::vector<int>> consumers(const Graph& graph) {
  std::vector<std::vector<int>> result(graph.tensors.size());
  for (int index = 0; index < std::ssize(graph.operations); ++index) {
    for (const int tensor : graph.operations[index].inputs) {
      if (tensor != kNone) result[tensor].push_back(index);
    }
  }
  return result;
}

std::string describe_operation(const Graph& graph, int index) {
  return graph.operations[index].type + " #" + std::to_string(index);
}

}  // namespace hone
