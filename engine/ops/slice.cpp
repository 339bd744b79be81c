#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/mover.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// NumPy's slicing: bit i of each mask concerns entry i of begin, end and strides.
class StridedSlice : public Mover {
 public:
  explicit StridedSlice(const Node& node) : Mover(node), input_(node.shape(0)) {
    const std::vector<int> begins = node.integers(1);
    const std::vector<int> ends = node.integers(2, begins.size());
    const std::vector<int> steps = node.integers(3, begins.size());
    require(begins.size() < 32, "it has too many indices");
    const auto bit = [&](std::string_view mask, size_t entry) {
      return (node.options().integer(mask) >> entry & 1) != 0;
    };
    for (size_t entry = 0; entry < begins.size(); ++entry) {
      if (bit("ellipsis_mask", entry)) {
        size_t later = 0;
        for (size_t other = entry + 1; other < begins.size(); ++other) later += !bit("new_axis_mask", other);
        while (box_.size() + later < input_.size()) take({}, {}, 1);
      } else if (bit("new_axis_mask", entry)) {
        shape_.push_back(1);
      } else {
        using Index = std::optional<int64_t>;
        const Index begin = bit("begin_mask", entry) ? Index() : begins[entry];
        const int64_t end = ends[entry] + (node.options().flag("offset") ? int64_t{begins[entry]} : 0);
        if (bit("shrink_axis_mask", entry)) {
          pick(begin.value_or(0));
        } else {
          take(begin, bit("end_mask", entry) ? Index() : end, steps[entry]);
        }
      }
    }
    while (box_.size() < input_.size()) take({}, {}, 1);
    gather(box_, from_, shape_);
  }

 private:
  /// A range of the input's next axis.
  void take(std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step) {
    require(box_.size() < input_.size() && step != 0, "its indices do not fit {}", to_string(input_));
    const int64_t size = input_[box_.size()];
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = size + low;
    const auto inside = [&](int64_t index) { return std::clamp(index < 0 ? index + size : index, low, high); };
    const int64_t first = begin ? inside(*begin) : step > 0 ? low : high;
    const int64_t last = end ? inside(*end) : step > 0 ? high : low;
    const int64_t stride = strides(input_)[box_.size()];
    box_.push_back(static_cast<int>(std::max<int64_t>(0, (last - first + step - (step > 0 ? 1 : -1)) / step)));
    shape_.push_back(box_.back());
    from_.strides.push_back(stride * step);
    from_.start += stride * first;
  }

  /// One index of the next axis, which leaves the shape.
  void pick(int64_t index) {
    take(index, index == -1 ? std::optional<int64_t>() : index + 1, 1);
    require(shape_.back() == 1, "index {} lies outside {}", index, to_string(input_));
    shape_.pop_back();
  }

  Shape input_;
  Shape box_;
  Shape shape_;
  Place from_;
};

struct Slice : Mover {
  explicit Slice(const Node& node) : Mover(node) {
    const Shape& input = node.shape(0);
    const std::vector<int> begins = node.integers(1, input.size());
    Shape box = node.integers(2, input.size());
    Place from{.strides = strides(input)};
    for (size_t axis = 0; axis < input.size(); ++axis) {
      require(begins[axis] >= 0 && begins[axis] <= input[axis] && box[axis] <= input[axis] - begins[axis],
              "its slice lies outside {}", to_string(input));
      if (box[axis] == -1) box[axis] = input[axis] - begins[axis];
      from.start += begins[axis] * from.strides[axis];
    }
    gather(box, from, box);
  }
};

/// Input 1 in place of a box of input 0. The rest of that is cut into a slab on each side of each axis.
struct UpdateSlice : Mover {
  explicit UpdateSlice(const Node& node) : Mover(node) {
    Shape rest = node.shape(0);
    const Shape& update = node.shape(1, rest.size());
    const std::vector<int> starts = node.integers(2, rest.size());
    traits_.shapes = {rest};
    Place place{.strides = strides(rest)};
    for (size_t axis = 0; axis < rest.size(); ++axis) {
      const int spare = rest[axis] - update[axis];
      require(spare >= 0, "{} does not fit into {}", to_string(update), to_string(node.shape(0)));
      const int start = std::clamp(starts[axis], 0, spare);
      rest[axis] = start;
      move(rest, place, place);
      place.start += start * place.strides[axis];
      const Place beyond{0, place.strides, place.start + update[axis] * place.strides[axis]};
      rest[axis] = spare - start;
      move(rest, beyond, beyond);
      rest[axis] = update[axis];
    }
    move(update, {1, strides(update)}, place);
  }
};

}  // namespace

Operators slice_operators() {
  return {{"DYNAMIC_UPDATE_SLICE", implement<UpdateSlice, MoveKernel>(), Category::Shape},
          {"SLICE", implement<Slice, MoveKernel>(), Category::Shape, OutputScale::SameAsInput},
          {"STRIDED_SLICE", implement<StridedSlice, MoveKernel>(), Category::Shape, OutputScale::SameAsInput}};
}

}  // namespace hone
