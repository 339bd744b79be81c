// Reductions over any set of axes.
#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "engine/kernels/walk.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Reduction : public Kernel {
 protected:
  explicit Reduction(const Node& node) : Kernel(node) {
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

  /// result = combine(result, value) over one sample, from `start`.
  template <class Combine>
  void fold(const Call& call, int sample, float start, float* result, Combine combine) const {
    const float* input = call.inputs[0].at(sample);
    std::fill_n(result, call.outputs[0].size, start);
    walk_.each([=](int64_t from, int64_t to, int64_t) { result[to] = combine(result[to], input[from]); });
  }

  Walk walk_;  ///< Over the input, with its offset and the output's.
  int64_t terms_ = 1;
};

template <bool kMean>
class Sum : public Reduction {
 public:
  explicit Sum(const Node& node) : Reduction(node), share_(kMean ? 1 / static_cast<float>(terms_) : 1) {
    traits_.reads = Reads::Nothing;
    grid_ = terms_ > 0 ? compute_in_integers(node, 1) : std::nullopt;
    if (!grid_) return;
    input_.scale = node.scale(0);
    multiplier_ = Multiplier(static_cast<double>(input_.scale) / grid_->scale);
    if (!kMean) return;
    // The division by the count goes into the mantissa, and is cut off there.
    const int shift =
        std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(terms_))) - 1, 31 + multiplier_.exponent);
    multiplier_.mantissa = (multiplier_.mantissa << shift) / terms_;
    multiplier_.exponent -= shift;
  }

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      float* result = call.outputs[0].at(sample);
      if (grid_) {
        fold(call, sample, 0, result,
             [&](float sum, float value) { return sum + static_cast<float>(input_.steps(value)); });
        for (int64_t i = 0; i < call.outputs[0].size; ++i)
          result[i] = grid_->value(multiplier_(std::llrint(result[i])));
        continue;
      }
      fold(call, sample, 0, result, std::plus());
      for (int64_t i = 0; i < call.outputs[0].size; ++i) result[i] *= share_;
    }
  }

  void backward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      const float* errors = call.outputs[0].gradient_at(sample);
      float* gradient = call.inputs[0].gradient_at(sample);
      walk_.each([=, share = share_](int64_t from, int64_t to, int64_t) { gradient[from] += share * errors[to]; });
    }
  }

  float share_;
  std::optional<Grid> grid_;
  Grid input_;
  Multiplier multiplier_;
};

}  // namespace

Operators reduce_operators() {
  return {{"MEAN", make<Sum<true>>, Category::Pooling, OutputScale::Calibrated},
          {"SUM", make<Sum<false>>, Category::Pooling, OutputScale::Calibrated}};
}

}  // namespace hone
