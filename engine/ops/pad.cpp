#include <algorithm>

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
    mapping_.fill = node.has(2) ? node.values(2).front() : 0;
    move(input_, {.strides = strides(input_)}, middle_);
  }
};

struct MirrorPad : Padding {
  explicit MirrorPad(const Node& node)
      : Padding(node), skipped(node.options().text("mode") == "SYMMETRIC" ? 0 : 1) {
    node.spend(kMoveCost * std::pow(3, input_.size()));
    add_boxes(0, input_, {.strides = strides(input_)}, middle_);
  }

  /// Along each axis from `axis` on, a box is the input itself or one of its two reflections.
  void add_boxes(size_t axis, Shape box, const Place& from, const Place& to) {
    if (axis == input_.size()) return move(box, from, to);
    const int size = input_[axis];
    require(std::max(before(axis), after(axis)) <= std::max(0, size - skipped),
            "it pads axis {} by more than there is to mirror", axis);
    add_boxes(axis + 1, box, from, to);
    for (const bool front : {true, false}) {
      box[axis] = front ? before(axis) : after(axis);
      Place source = from;
      Place target = to;
      source.start += (front ? before(axis) - 1 + skipped : size - 1 - skipped) * from.strides[axis];
      source.strides[axis] *= -1;
      target.start += (front ? -before(axis) : size) * to.strides[axis];
      if (box[axis] > 0) add_boxes(axis + 1, box, source, target);
    }
  }

  int skipped;  ///< 1 if the edge itself is not repeated.
};

}  // namespace

Operators pad_operators() {
  return {{"MIRROR_PAD", implement<MirrorPad, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"PAD", implement<Pad, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"PADV2", implement<Pad, MoveKernel>(), Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
