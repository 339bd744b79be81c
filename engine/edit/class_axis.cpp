#include "engine/edit/class_axis.h"

#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/detection.h"
#include "engine/plan/passes.h"

namespace hone {
namespace {

class AxisGrower {
 public:
  AxisGrower(Graph& graph, const Plan& plan, ClassAxes axes, int more)
      : graph_(graph), plan_(plan), axes_(std::move(axes)), more_(more) {}

  void grow() {
    for (index_ = 0; index_ < std::ssize(graph_.operations); ++index_) {
      const std::vector<int>& inputs = operation().inputs;
      const auto input = std::ranges::find_if(inputs, [&](int tensor) { return axes_.contains(tensor); });
      if (input != inputs.end() && !plan_.steps[index_].folded && operation().type != kDetectionOperator)
        follow(shape(*input), axes_.at(*input));
    }
    for (const auto& [index, where] : axes_) {
      Tensor& tensor = graph_.tensors[index];
      set_real_values(tensor, {});
      tensor.shape = grown(index);
      if (tensor.signature.size() == tensor.shape.size() && tensor.signature[where.axis] != -1)
        tensor.signature[where.axis] = tensor.shape[where.axis];
    }
  }

 private:
  Operation& operation() const { return graph_.operations[index_]; }
  int output() const { return operation().outputs.back(); }
  const Shape& shape(int tensor) const { return plan_.values[tensor].shape; }

  Shape grown(int tensor) const {
    Shape result = shape(tensor);
    const auto found = axes_.find(tensor);
    if (found != axes_.end())
      result[found->second.axis] += result[found->second.axis] / found->second.period * more_;
    return result;
  }

  void expect(bool holds) const {
    require(holds, "Hone cannot follow this detector's classes through {}, so their number must stay",
            describe_operation(graph_, index_));
  }

  std::vector<int> integers(int slot) const {
    const std::vector<float> values = constant_values(plan_, plan_.graph.operations[index_].inputs[slot]);
    std::vector<int> whole;
    for (const float value : values) whole.push_back(static_cast<int>(std::min(value, 1e9F)));
    return whole;
  }

  /// In a tensor of its own, since other operators may share the old one.
  void set_integers(int slot, const std::vector<int>& values) {
    const std::string name = fmt::format("{}_sizes_{}", graph_.tensors[output()].name, slot);
    operation().inputs[slot] = graph_.add(int_constant(name, {static_cast<int>(values.size())}, values));
  }

  void follow(const Shape& input, ClassAxis from) {
    const std::string& type = operation().type;
    if (type == "RESHAPE" || type == "SQUEEZE" || type == "EXPAND_DIMS") return reshape(input, from);
    if (type == "CONCATENATION") return concatenate(input, from);
    if (type == "SPLIT_V") return split(input, from);
    if (type == "SLICE" || type == "STRIDED_SLICE") return slice(input, from);
    if (type == "TRANSPOSE") {
      const std::vector<int> order = integers(1);
      from.axis = static_cast<int>(std::ranges::find(order, from.axis) - order.begin());
      expect(from.axis < std::ssize(order));
    } else {
      expect(shape(output()) == input);
    }
    axes_[output()] = from;
  }

  /// The classes keep their distance in memory, which tells their new axis.
  void reshape(const Shape& input, const ClassAxis& from) {
    const Shape& made = shape(output());
    int found = kNone;
    for (int axis = 0; axis < std::ssize(made); ++axis) {
      if (strides(made)[axis] == strides(input)[from.axis] && made[axis] % from.period == 0) found = axis;
    }
    expect(found != kNone);
    axes_[output()] = {found, from.period};
    if (operation().type != "RESHAPE") return;
    Shape sizes = grown(output());
    if (const Shape& open = graph_.tensors[output()].signature; !open.empty() && open.front() == -1)
      sizes.front() = -1;
    if (operation().input(1) != kNone) set_integers(1, sizes);
    if (operation().options.table == "ReshapeOptions")
      operation().options.set("new_shape", std::vector<int64_t>(sizes.begin(), sizes.end()));
  }

  void concatenate(const Shape& input, ClassAxis from) {
    if (resolve_axis(operation().options.integer("axis"), input.size()) == from.axis) {
      const auto holds_classes = [&](int tensor) { return axes_.contains(tensor); };
      expect(input[from.axis] == from.period && holds_classes(operation().inputs.back()) &&
             std::ranges::count_if(operation().inputs, holds_classes) == 1);
      from.period = shape(output())[from.axis];
    }
    axes_[output()] = from;
  }

  void split(const Shape& input, const ClassAxis& from) {
    if (resolve_axis(integers(2).front(), input.size()) != from.axis) {
      for (const int part : operation().outputs) axes_[part] = from;
      return;
    }
    expect(input[from.axis] == from.period);
    axes_[output()] = {from.axis, shape(output())[from.axis]};
    std::vector<int> sizes;
    for (const int part : operation().outputs) sizes.push_back(grown(part)[from.axis]);
    set_integers(1, sizes);
  }

  void slice(const Shape& input, const ClassAxis& from) {
    const Options& options = operation().options;
    std::vector<int> begins = integers(1);
    std::vector<int> ends = integers(2);
    const int length = input[from.axis];
    expect(shape(output()).size() == input.size() && begins.size() == input.size() &&
           options.integer("ellipsis_mask") == 0);
    const int taken = shape(output())[from.axis];
    expect(taken == length || length == from.period);
    int& begin = begins[from.axis];
    begin = (options.integer("begin_mask") >> from.axis & 1) != 0 ? 0 : begin < 0 ? begin + length : begin;
    if (begin + taken == length) axes_[output()] = {from.axis, std::min(taken, from.period)};
    ends[from.axis] = grown(output())[from.axis] + (operation().type == "SLICE" ? 0 : begin);
    set_integers(1, begins);
    set_integers(2, ends);
  }

  Graph& graph_;
  const Plan& plan_;
  ClassAxes axes_;
  int more_;
  int index_ = 0;  ///< Of the operator at hand.
};

}  // namespace

void grow_class_axes(Graph& graph, const Plan& plan, ClassAxes axes, int more) {
  AxisGrower(graph, plan, std::move(axes), more).grow();
}

}  // namespace hone
