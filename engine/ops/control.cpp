#include "engine/ops/control.h"

#include "engine/ops/mover.h"
#include "engine/ops/registry.h"
#include "engine/ops/view.h"

namespace hone {
namespace {

void require_unrolled(const Node& node) {
  require(node.options().table == control::kOptions, "it is control flow that is not unrolled");
  require(node.options().text("obstacle").empty(), "{}", node.options().text("obstacle"));
}

struct HandOver : Mover {
  explicit HandOver(const Node& node) : Mover(node) {
    require_unrolled(node);
    traits_.varies = node.operation.type == control::kFirstState;
    traits_.view = node.inputs.size() == 1 && !traits_.varies;
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
      const Shape& shape = traits_.shapes.emplace_back(node.shape(slot));
      move(shape, {slot, strides(shape)}, {slot, strides(shape)});
    }
  }
};

View read_weights(const Node& node) {
  require_unrolled(node);
  return {node, node.shape(0), true};
}

}  // namespace

Operators control_operators() {
  const Implementation hand_over = implement<HandOver, MoveKernel>();
  return {{"IF", hand_over},
          {"STABLEHLO_COMPOSITE", hand_over},
          {"WHILE", hand_over, Category::Recurrent},
          {control::kFirstState, hand_over, Category::Shape},
          {control::kVariable, implement<read_weights>()}};
}

}  // namespace hone
