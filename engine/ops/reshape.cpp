// Operators that change or report a shape, and copy nothing.
#include <algorithm>

#include "engine/ops/registry.h"
#include "engine/ops/view.h"

namespace hone {
namespace {

View reshape(const Node& node) {
  const std::vector<int64_t> option = node.options().list("new_shape");
  const bool given = node.has(1) && (node.shape(1).size() == 1 || !node.constant(1));
  Shape shape = given ? node.integers(1) : Shape(option.begin(), option.end());
  // Older converters write a scalar's shape as [0].
  if (shape == Shape{0} && node.size(0) == 1) shape.clear();
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = static_cast<int>(node.size(0) / std::max<int64_t>(1, elements(shape)));
  }
  return {node, shape};
}

View squeeze(const Node& node) {
  const Shape& input = node.shape(0);
  std::vector<int64_t> axes = node.options().list("squeeze_dims");
  for (int64_t& axis : axes) axis = resolve_axis(axis, input.size());
  Shape shape;
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (axes.empty() ? input[axis] != 1 : std::ranges::count(axes, axis) == 0) shape.push_back(input[axis]);
  }
  return {node, shape};
}

View expand_dims(const Node& node) {
  Shape shape = node.shape(0);
  shape.insert(shape.begin() + resolve_axis(node.integer(1), shape.size() + 1), 1);
  return {node, shape};
}

class ShapeOf : public Meaning {
 public:
  explicit ShapeOf(const Node& node) : Meaning(node), shape_(node.shape(0)) {
    traits_.shapes = {{static_cast<int>(shape_.size())}};
    traits_.shape_only = true;
  }

 protected:
  Shape shape_;
};

class ShapeKernel : public KernelOf<ShapeOf> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override { std::ranges::copy(shape_, call.outputs[0].values); }
};

}  // namespace

Operators reshape_operators() {
  return {{"EXPAND_DIMS", implement<expand_dims>(), Category::Shape, OutputScale::SameAsInput},
          {"RESHAPE", implement<reshape>(), Category::Shape, OutputScale::SameAsInput},
          {"SHAPE", implement<ShapeOf, ShapeKernel>(), Category::Shape, OutputScale::SameAsInput, Support::Forward},
          {"SQUEEZE", implement<squeeze>(), Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
