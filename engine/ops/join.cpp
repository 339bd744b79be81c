// Joining tensors along an axis, and parting them.
#include <algorithm>
#include <numeric>

#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/mover.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// CONCATENATION, or PACK, which first gives each input a new axis.
template <bool kNewAxis>
struct Join : Mover {
  explicit Join(const Node& node) : Mover(node) {
    const int axis = resolve_axis(node.options().integer("axis"), node.shape(0).size() + kNewAxis);
    std::vector<Shape> parts;
    int64_t length = 0;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      Shape& part = parts.emplace_back(node.shape(slot, node.shape(0).size()));
      if (kNewAxis) part.insert(part.begin() + axis, 1);
      length += part[axis];
    }
    require(length <= kMaxElements, "its output is too large");
    Shape whole = parts.front();
    whole[axis] = static_cast<int>(length);
    traits_.shapes = {whole};
    int64_t start = 0;
    for (int slot = 0; slot < std::ssize(parts); ++slot) {
      Shape grown = parts[slot];
      grown[axis] = whole[axis];
      require(grown == whole, "{} cannot be joined to {}", to_string(node.shape(slot)), to_string(node.shape(0)));
      move(parts[slot], {slot, strides(parts[slot])}, {0, strides(whole), start});
      start += extent(parts[slot], axis, whole.size());
    }
  }
};

struct Part : Mover {
  /// Cuts the input in `slot` into these lengths, of which one may be -1, or with none into equal parts.
  Part(const Node& node, int slot, int64_t given_axis, std::vector<int> lengths, bool drop_axis) : Mover(node) {
    const Shape& whole = node.shape(slot);
    const int axis = resolve_axis(given_axis, whole.size());
    if (lengths.empty()) lengths.assign(node.outputs.size(), whole[axis] / static_cast<int>(node.outputs.size()));
    const auto total = [&] { return std::accumulate(lengths.begin(), lengths.end(), int64_t{0}); };
    if (const auto open = std::ranges::find(lengths, -1); open != lengths.end())
      *open = static_cast<int>(whole[axis] - total() - 1);
    require(total() == whole[axis] && (!drop_axis || lengths[0] == 1), "axis {} of {} does not part that way", axis,
            to_string(whole));
    int64_t start = 0;
    for (int output = 0; output < std::ssize(lengths); ++output) {
      Shape part = whole;
      part[axis] = lengths[output];
      move(part, {slot, strides(whole), start}, {output, strides(part)});
      start += extent(part, axis, part.size());
      if (drop_axis) part.erase(part.begin() + axis);
      traits_.shapes.push_back(part);
    }
  }
};

Part split(const Node& node) { return {node, 1, node.integer(0), Shape(), false}; }

Part split_unequally(const Node& node) { return {node, 0, node.integer(2), node.integers(1), false}; }

Part unpack(const Node& node) { return {node, 0, node.options().integer("axis"), Shape(), true}; }

}  // namespace

Operators join_operators() {
  return {{"CONCATENATION", implement<Join<false>, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"SPLIT", implement<split, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"SPLIT_V", implement<split_unequally, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"UNPACK", implement<unpack, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"PACK", implement<Join<true>, MoveKernel>(), Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
