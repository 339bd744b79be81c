#include "engine/ops/broadcasting.h"

#include "engine/kernels/rows.h"
#include "engine/ops/geometry.h"

namespace hone {

Broadcast::Broadcast(const Node& node, const Form& form) : Meaning(node), whole_numbers_(!node.outputs[0]->real()) {
  const Shape full = broadcast(node.shape(0), node.shape(1));
  walk_ =
      Walk(full, {strides(full), broadcast_strides(node.shape(0), full), broadcast_strides(node.shape(1), full)});
  traits_.shapes = {full};
  traits_.broadcasts = true;
  // A scalar, such as an epsilon, is part of the formula.
  for (const int slot : {0, 1}) {
    if (form.differentiable && node.size(slot) == 1) traits_.scalars.push_back(slot);
  }
  for (const int slot : form.weights) {
    if (node.size(slot) > 1) traits_.weights.push_back(slot);
  }
  if (form.linear) traits_.reads = Reads::Nothing;
  if (form.has_integer_form) grid_ = compute_in_integers(node, 2);
  constexpr int64_t kWorthATable = 4096;
  const bool alike = node.shape(0) == node.shape(1) && !node.constant(0) && !node.constant(1);
  traits_.fused = form.sum && alike && !whole_numbers_ && !grid_;
  traits_.bytes = grid_ && alike && node.size(0) >= kWorthATable;
  if (traits_.bytes) traits_.sample_scratch = node.size(0);
}

void Broadcast::add_forward(const Call& call) const {
  const Port& output = call.outputs[0];
  add_values(call.inputs[0].values, call.inputs[1].values, output.values, call.samples * output.size, bounds());
}

void Broadcast::add_backward(const Call& call, Bounds pending) {
  const Port& output = call.outputs[0];
  mask_gradient(output.gradient, output.values, call.samples * output.size, pending);
  for (const Port& input : call.inputs) {
    if (input.gradient)
      scale_into(output.gradient, 1, input.gradient, call.samples * output.size, input.accumulate);
  }
}

ByteTable::ByteTable(const Node& node, const Grid& grid, const Combine& combine_steps, std::array<float, 2> slopes)
    : scales_{ByteScale(*node.inputs[0].tensor), ByteScale(*node.inputs[1].tensor), ByteScale(*node.outputs[0])},
      results_(tabulate(grid, combine_steps), guess(node, grid, slopes)) {}

std::vector<uint8_t> ByteTable::tabulate(const Grid& grid, const Combine& combine_steps) const {
  std::vector<uint8_t> results(1 << 16);
  for (int pair = 0; pair < std::ssize(results); ++pair) {
    const int64_t steps = combine_steps(pair / 256 - scales_[0].zero(), pair % 256 - scales_[1].zero());
    results[pair] = static_cast<uint8_t>(std::clamp<int64_t>(steps, grid.low, grid.high) + scales_[2].zero());
  }
  return results;
}

BytePairs::Guess ByteTable::guess(const Node& node, const Grid& grid, std::array<float, 2> slopes) const {
  const auto slope = [&](int slot) { return static_cast<double>(slopes[slot]) * node.scale(slot) / grid.scale; };
  return {slope(0), slope(1), scales_[2].zero() - slope(0) * scales_[0].zero() - slope(1) * scales_[1].zero()};
}

void ByteTable::look_up(const Call& call) const {
  const int64_t count = call.samples * call.outputs[0].size;
  auto* room = reinterpret_cast<uint8_t*>(call.scratch);
  const auto operand = [&](int slot) {
    const Quantized input = scales_[slot].of(call.inputs[slot]);
    if (input.in_bytes) return input.bytes();
    read_bytes(input, 0, count, room + slot * count);
    return room + slot * count;
  };
  const Quantized output = scales_[2].of(call.outputs[0]);
  results_.apply(operand(0), operand(1), count, output.in_bytes ? output.bytes() : room);
  if (!output.in_bytes) write_bytes(output, count, [room](int64_t i) { return room[i]; });
}

}  // namespace hone
