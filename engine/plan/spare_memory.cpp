// Tensors that only the processor's kernels see need not lie in memory as the graph has them.
#include <algorithm>
#include <functional>

#include "engine/ops/registry.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

/// An operator's input.
struct Consumer {
  int operation;
  size_t slot;
};

/// By tensor. One that is given or kept also has a consumer outside the plan, which is kNone.
std::vector<std::vector<Consumer>> list_consumers(const Plan& plan) {
  std::vector<std::vector<Consumer>> consumers(plan.values.size());
  for (const int index : plan.forward) {
    const std::vector<int>& inputs = plan.graph.operations[index].inputs;
    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      if (inputs[slot] != kNone) consumers[inputs[slot]].push_back({index, slot});
    }
  }
  for (const std::vector<int>* tensors : {&plan.request.inputs, &plan.request.outputs}) {
    for (const int tensor : *tensors) consumers[tensor].push_back({kNone, 0});
  }
  return consumers;
}

/// None unless all that the operator does is to put zeros around an image.
std::optional<Border> border_of(const Plan& plan, int index) {
  const Operation& operation = plan.graph.operations[index];
  if (operation.type != "PAD" || operation.inputs.size() != 2) return std::nullopt;
  const Tensor& input = plan.graph.tensors[operation.inputs[0]];
  const Tensor& output = plan.graph.tensors[operation.outputs[0]];
  const Value& value = plan.values[operation.inputs[0]];
  if (value.constant || value.shape.size() != 4 || elements(value.shape) == 0 || input.type != output.type ||
      real_range(input) != real_range(output))
    return std::nullopt;
  const std::vector<int> amounts = node_of(plan, index).integers(1);
  if (amounts[0] + amounts[1] + amounts[6] + amounts[7] > 0) return std::nullopt;
  return Border{amounts[2], amounts[3], amounts[4], amounts[5]};
}

/// Every window must still touch the image.
bool can_absorb(const Meaning& meaning, const Border& border) {
  const auto reaches = [](const WindowAxis& axis, int before, int after) {
    return axis.dilation == 1 && axis.padding + std::max(before, after + 1) <= axis.taps &&
           axis.padding + before < axis.taps;
  };
  const Window& window = meaning.mapping().window;
  return meaning.traits().borders && window.taps() > 1 && reaches(window.y, border.top, border.bottom) &&
         reaches(window.x, border.left, border.right);
}

void absorb_padding(Plan& plan, Meanings& meanings, const std::vector<std::vector<Consumer>>& consumers) {
  for (const int index : plan.forward) {
    const std::optional<Border> border = border_of(plan, index);
    if (!border) continue;
    const Operation& operation = plan.graph.operations[index];
    const std::vector<Consumer>& readers = consumers[operation.outputs[0]];
    const auto absorbs = [&](const Consumer& reader) {
      return reader.operation != kNone && reader.slot == 0 && can_absorb(*meanings[reader.operation], *border);
    };
    if (!std::ranges::all_of(readers, absorbs)) continue;
    plan.steps[index].absorbed = true;
    plan.values[operation.outputs[0]].border = border;
    plan.values[operation.outputs[0]].root = plan.values[operation.inputs[0]].root;
    for (const Consumer& reader : readers) {
      const Node node = node_of(plan, reader.operation);
      meanings[reader.operation] = find_operator(node.operation.type)->implementation.describe(node);
    }
  }
}

void keep_bytes(Plan& plan, const Meanings& meanings, const std::vector<std::vector<Consumer>>& consumers) {
  const std::function<bool(const Consumer&)> takes_bytes = [&](const Consumer& reader) {
    if (reader.operation == kNone) return false;
    if (!plan.steps[reader.operation].absorbed) return meanings[reader.operation]->traits().bytes;
    return std::ranges::all_of(consumers[plan.graph.operations[reader.operation].outputs[0]], takes_bytes);
  };
  for (const int index : plan.forward) {
    const Operation& operation = plan.graph.operations[index];
    plan.values[operation.outputs[0]].in_bytes =
        plan.steps[index].absorbed
            ? plan.values[operation.inputs[0]].in_bytes
            : meanings[index]->traits().bytes && std::ranges::all_of(consumers[operation.outputs[0]], takes_bytes);
  }
}

}  // namespace

void spare_memory(Plan& plan, Meanings& meanings) {
  if (plan.request.keep_all || plan.request.backend || !plan.obstacle.empty()) return;
  const std::vector<std::vector<Consumer>> consumers = list_consumers(plan);
  absorb_padding(plan, meanings, consumers);
  keep_bytes(plan, meanings, consumers);
}

}  // namespace hone
