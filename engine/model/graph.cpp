#include "engine/model/graph.h"
#include <algorithm>
#include <climits>
#include <map>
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
    const Operation& operation = graph.operations[index];
    if (operation.within != kNone) return std::pair(operation.within, INT_MIN);
    return operation.after == kNone ? std::pair(index, INT_MIN + 1) : std::pair(operation.after, -index);
  });
  return order;
}

std::vector<int> representatives(const Graph& graph) {
  std::vector<int> shown(graph.operations.size());
  std::map<std::pair<int, std::pair<int, int>>, int> last;
  for (int index = static_cast<int>(shown.size()) - 1; index >= 0; --index) {
    const Operation& operation = graph.operations[index];
    shown[index] = operation.within == kNone
                       ? index
                       : last.try_emplace({operation.within, operation.copy_of}, index).first->second;
  }
  return shown;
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
  const Operation& operation = graph.operations[index];
  if (operation.within == kNone) return operation.type + " #" + std::to_string(index);
  return operation.type + " in " + graph.operations[operation.within].type + " #" +
         std::to_string(operation.within);
}

}  // namespace hone
