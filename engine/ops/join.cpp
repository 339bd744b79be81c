// Joining tensors along an axis, and parting them.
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

}  // namespace

Operators join_operators() {
  return {{"CONCATENATION", make<Join<false>>, Category::Shape, OutputScale::SameAsInput},
          {"PACK", make<Join<true>>, Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
