// Operators that count along an axis.
#include <cmath>

#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class RunningSum : public SameShape {
 public:
  explicit RunningSum(const Node& node)
      : SameShape(node, Reads::Nothing),
        exclusive_(node.options().flag("exclusive")),
        reverse_(node.options().flag("reverse")) {
    const int axis = resolve_axis(node.integer(1), node.shape(0).size());
    require(node.size(0) > 0, "its input is empty");
    length_ = node.shape(0)[axis];
    inner_ = strides(node.shape(0))[axis];
  }

 protected:
  bool exclusive_;
  bool reverse_;
  int length_ = 0;
  int64_t inner_ = 1;
};

class RunningSumKernel : public KernelOf<RunningSum> {
 public:
  using KernelOf::KernelOf;

 private:
  void add_sums(const float* values, float* sums, int64_t count, bool reverse) const {
    for (int64_t line = 0; line < count / length_; ++line) {
      float sum = 0;
      for (int step = 0; step < length_; ++step) {
        const int64_t at =
            (line / inner_ * length_ + (reverse ? length_ - 1 - step : step)) * inner_ + line % inner_;
        sums[at] += exclusive_ ? sum : sum + values[at];
        sum += values[at];
      }
    }
  }

  void forward(const Call& call) const override {
    std::fill_n(call.outputs[0].values, call.samples * call.outputs[0].size, 0.0F);
    add_sums(call.inputs[0].values, call.outputs[0].values, call.samples * call.outputs[0].size, reverse_);
  }

  void backward(const Call& call) const override {
    add_sums(call.outputs[0].gradient, call.inputs[0].gradient, call.samples * call.outputs[0].size, !reverse_);
  }
};

class OneHot : public Meaning {
 public:
  explicit OneHot(const Node& node) : Meaning(node), depth_(node.integer(1)) {
    Shape shape = node.shape(0);
    const int axis = resolve_axis(node.options().integer("axis"), shape.size() + 1);
    require(node.size(2) == 1 && node.size(3) == 1, "its values are no scalars");
    inner_ = extent(shape, axis, shape.size());
    shape.insert(shape.begin() + axis, depth_);
    traits_.shapes = {shape};
  }

 protected:
  int depth_;
  int64_t inner_ = 1;
};

class OneHotKernel : public KernelOf<OneHot> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      for (int64_t at = 0; at < call.outputs[0].size; ++at) {
        const float index = call.inputs[0].at(sample)[at / inner_ / depth_ * inner_ + at % inner_];
        call.outputs[0].at(sample)[at] =
            *call.inputs[index == static_cast<float>(at / inner_ % depth_) ? 2 : 3].at(sample);
      }
    }
  }
};

/// Values in equal steps, which planning computes: RANGE, and ZEROS_LIKE with steps of 0.
class Progression : public Meaning {
 public:
  explicit Progression(const Node& node) : Meaning(node) {
    traits_.shapes = {node.shape(0)};
    if (node.operation.type == "ZEROS_LIKE") {
      traits_.shape_only = true;
      node.spend(static_cast<double>(node.size(0)));
      return;
    }
    require(node.size(0) == 1 && node.size(1) == 1 && node.size(2) == 1, "its bounds are no scalars");
    first_ = node.values(0)[0];
    step_ = node.values(2)[0];
    const float count = std::ceil((node.values(1)[0] - first_) / step_);
    require(count >= 0 && count <= static_cast<float>(kMaxElements), "its steps do not reach its limit");
    traits_.shapes = {{static_cast<int>(count)}};
  }

 protected:
  float first_ = 0;
  float step_ = 0;
};

class ProgressionKernel : public KernelOf<Progression> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    for (int64_t i = 0; i < call.outputs[0].size; ++i)
      call.outputs[0].values[i] = first_ + static_cast<float>(i) * step_;
  }
};

}  // namespace

Operators sequence_operators() {
  const auto without_gradient = [](std::string_view type, Implementation implementation) {
    return Operator{type, implementation, Category::Other, OutputScale::FloatOnly, Support::Forward};
  };
  return {{"CUMSUM", implement<RunningSum, RunningSumKernel>(), Category::Arithmetic},
          without_gradient("ONE_HOT", implement<OneHot, OneHotKernel>()),
          without_gradient("RANGE", implement<Progression, ProgressionKernel>()),
          without_gradient("ZEROS_LIKE", implement<Progression, ProgressionKernel>())};
}

}  // namespace hone
