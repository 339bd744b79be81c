#include "engine/model/error.h"
#include "engine/ops/mover.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Padding : public Mover {
 protected:
  explicit Padding(const Node& node)
      : Mover(node), input_(node.shape(0)), amounts_(node.integers(1, 2 * input_.size())) {
    Shape shape = input_;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t padded = int64_t{shape[axis]} + before(axis) + after(axis);
      require(before(axis) >= 0 && after(axis) >= 0 && padded <= kMaxElements, "it pads axis {} by {} and {}", axis,
              before(axis), after(axis));
      shape[axis] = static_cast<int>(padded);
    }
    elements(shape);
    traits_.shapes = {shape};
    middle_.strides = strides(shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) middle_.start += before(axis) * middle_.strides[axis];
  }

  int before(size_t axis) const { return amounts_[2 * axis]; }
  int after(size_t axis) const { return amounts_[2 * axis + 1]; }

  Shape input_;
  std::vector<int> amounts_;
  Place middle_;  ///< Of the input, within the output.
};

struct Pad : Padding {
  explicit Pad(const Node& node) : Padding(node) {
    require(!node.has(2) || node.size(2) == 1, "it has more than one value to pad with");
    fill_ = node.has(2) ? node.values(2).front() : 0;
    move(input_, {.strides = strides(input_)}, middle_);
  }
};

}  // namespace

Operators pad_operators() {
  return {{"PAD", make<Pad>, Category::Shape, OutputScale::SameAsInput},
          {"PADV2", make<Pad>, Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
