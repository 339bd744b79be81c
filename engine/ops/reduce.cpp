// Reductions over any set of axes.
#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "engine/kernels/walk.h"
#include "engine/ops/geometry.h"
#include "engine/ops/quantized.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Reduction : public Meaning {
 protected:
  explicit Reduction(const Node& node) : Meaning(node) {
    const Shape& input = node.shape(0);
    std::vector<bool> reduced(input.size());
    for (const int axis : input.empty() ? std::vector<int>() : node.integers(1))
      reduced[resolve_axis(axis, input.size())] = true;
    Shape kept = input;
    Shape shape;
    for (size_t axis = 0; axis < input.size(); ++axis) {
      if (reduced[axis]) terms_ *= std::exchange(kept[axis], 1);
      if (!reduced[axis] || node.options().flag("keep_dims")) shape.push_back(kept[axis]);
    }
    walk_ = Walk(input, {strides(input), broadcast_strides(kept, input)});
    traits_.shapes = {shape};
  }

  Walk walk_;  ///< Over the input, with its offset and the output's.
  int64_t terms_ = 1;
};

template <class Geometry>
class ReductionKernel : public KernelOf<Geometry> {
 public:
  using KernelOf<Geometry>::KernelOf;

 protected:
  /// result = combine(result, value) over one sample, from `start`.
  template <class Combine>
  void fold(const Call& call, const float* input, float start, float* result, Combine combine) const {
    std::fill_n(result, call.outputs[0].size, start);
    this->walk_.each([=](int64_t from, int64_t to, int64_t) { result[to] = combine(result[to], input[from]); });
  }
};

class Sum : public Reduction {
 public:
  explicit Sum(const Node& node) : Reduction(node) {
    const bool mean = node.operation.type == "MEAN";
    mapping_.moving = true;
    mapping_.moves = {{0, 0, walk_}};
    mapping_.share = mean ? 1 / static_cast<float>(terms_) : 1;
    traits_.reads = Reads::Nothing;
    grid_ = terms_ > 0 ? compute_in_integers(node, 1) : std::nullopt;
    if (!grid_) return;
    input_ = ByteScale(*node.inputs[0].tensor);
    traits_.scratch = node.size(0);
    multiplier_ = Multiplier(static_cast<double>(node.scale(0)) / grid_->scale);
    if (!mean) return;
    // The division by the count goes into the mantissa, and is cut off there.
    const int shift =
        std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(terms_))) - 1, 31 + multiplier_.exponent);
    multiplier_.mantissa = (multiplier_.mantissa << shift) / terms_;
    multiplier_.exponent -= shift;
  }

 protected:
  std::optional<Grid> grid_;
  ByteScale input_;
  Multiplier multiplier_;
};

class SumKernel : public ReductionKernel<Sum> {
 public:
  using ReductionKernel::ReductionKernel;

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      float* result = call.outputs[0].at(sample);
      if (grid_) {
        const Port& input = call.inputs[0];
        read_steps(input_.of(input), sample * input.size, input.size, call.scratch);
        fold(call, call.scratch, 0, result, std::plus());
        for (int64_t i = 0; i < call.outputs[0].size; ++i)
          result[i] = grid_->value(multiplier_(std::llrint(result[i])));
        continue;
      }
      fold(call, call.inputs[0].at(sample), 0, result, std::plus());
      for (int64_t i = 0; i < call.outputs[0].size; ++i) result[i] *= mapping_.share;
    }
  }

  void backward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      const float* errors = call.outputs[0].gradient_at(sample);
      float* gradient = call.inputs[0].gradient_at(sample);
      walk_.each(
          [=, share = mapping_.share](int64_t from, int64_t to, int64_t) { gradient[from] += share * errors[to]; });
    }
  }
};

/// Equal values share the gradient.
class Extreme : public Reduction {
 public:
  explicit Extreme(const Node& node) : Reduction(node) {
    traits_.reads = Reads::InputsAndOutputs;
    traits_.scratch = elements(traits_.shapes[0]);
  }
};

template <bool kLargest>
class ExtremeKernel : public ReductionKernel<Extreme> {
 public:
  using ReductionKernel::ReductionKernel;

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      fold(call, call.inputs[0].at(sample), kLargest ? -Bounds::kInfinity : Bounds::kInfinity,
           call.outputs[0].at(sample), [](float best, float value) {
             return (kLargest ? value > best : value < best) || value != value ? value : best;
           });
    }
  }

  void backward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      const float* input = call.inputs[0].at(sample);
      const float* best = call.outputs[0].at(sample);
      float* ties = call.scratch;
      std::fill_n(ties, call.outputs[0].size, 0.0F);
      walk_.each([=](int64_t from, int64_t to, int64_t) { ties[to] += input[from] == best[to]; });
      walk_.each([&](int64_t from, int64_t to, int64_t) {
        if (input[from] == best[to])
          call.inputs[0].gradient_at(sample)[from] += call.outputs[0].gradient_at(sample)[to] / ties[to];
      });
    }
  }
};

class ProductOf : public Reduction {
 public:
  explicit ProductOf(const Node& node) : Reduction(node) { traits_.scratch = 2 * elements(traits_.shapes[0]); }
};

class ProductKernel : public ReductionKernel<ProductOf> {
 public:
  using ReductionKernel::ReductionKernel;

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample)
      fold(call, call.inputs[0].at(sample), 1, call.outputs[0].at(sample), std::multiplies());
  }

  /// A factor's slope is the product of the others, which dividing cannot give where it is 0.
  void backward(const Call& call) const override {
    float* products = call.scratch;
    float* zeros = call.scratch + call.outputs[0].size;
    for (int sample = 0; sample < call.samples; ++sample) {
      fold(call, call.inputs[0].at(sample), 1, products,
           [](float product, float value) { return value == 0 ? product : product * value; });
      fold(call, call.inputs[0].at(sample), 0, zeros,
           [](float count, float value) { return value == 0 ? count + 1 : count; });
      walk_.each([&](int64_t from, int64_t to, int64_t) {
        const float value = call.inputs[0].at(sample)[from];
        const float others = zeros[to] > (value == 0 ? 1 : 0) ? 0
                             : value == 0                     ? products[to]
                                                              : products[to] / value;
        call.inputs[0].gradient_at(sample)[from] += call.outputs[0].gradient_at(sample)[to] * others;
      });
    }
  }
};

}  // namespace

Operators reduce_operators() {
  return {{"REDUCE_ALL", implement<Extreme, ExtremeKernel<false>>(), Category::Pooling, OutputScale::FloatOnly,
           Support::Forward},
          {"REDUCE_ANY", implement<Extreme, ExtremeKernel<true>>(), Category::Pooling, OutputScale::FloatOnly,
           Support::Forward},
          {"MEAN", implement<Sum, SumKernel>(), Category::Pooling, OutputScale::Calibrated},
          {"REDUCE_MAX", implement<Extreme, ExtremeKernel<true>>(), Category::Pooling, OutputScale::SameAsInput},
          {"REDUCE_MIN", implement<Extreme, ExtremeKernel<false>>(), Category::Pooling, OutputScale::SameAsInput},
          {"REDUCE_PROD", implement<ProductOf, ProductKernel>(), Category::Pooling},
          {"SUM", implement<Sum, SumKernel>(), Category::Pooling, OutputScale::Calibrated}};
}

}  // namespace hone
