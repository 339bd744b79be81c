#pragma once

#include <array>
#include <cmath>
#include <functional>

#include "engine/kernels/narrow/byte_pairs.h"
#include "engine/kernels/walk.h"
#include "engine/ops/quantized.h"
#include "engine/ops/registry.h"

namespace hone {

/// An operator that combines two broadcast inputs value by value.
class Broadcast : public Meaning {
 public:
  /// What the planner must know of a Rule. See BroadcastKernel.
  struct Form {
    std::vector<int> weights;
    bool differentiable = false;
    bool linear = false;
    bool has_integer_form = false;
    bool sum = false;
  };

  Broadcast(const Node& node, const Form& form);

 protected:
  /// Of two activations of one shape, as a residual block has, in one pass each way.
  void add_forward(const Call& call) const;
  static void add_backward(const Call& call, Bounds pending);

  Walk walk_;  ///< Over the output, with its offset and those of the two inputs.
  bool whole_numbers_;
  std::optional<Grid> grid_;
};

/// The result for every pair of bytes, which is faster than integer arithmetic for operands of some size.
class ByteTable {
 public:
  using Combine = std::function<int64_t(int, int)>;

  /// `slopes` are the changes of the real result with each real operand, as far as those are constant.
  ByteTable(const Node& node, const Grid& grid, const Combine& combine_steps, std::array<float, 2> slopes);
  void look_up(const Call& call) const;

 private:
  std::vector<uint8_t> tabulate(const Grid& grid, const Combine& combine_steps) const;
  BytePairs::Guess guess(const Node& node, const Grid& grid, std::array<float, 2> slopes) const;

  std::array<ByteScale, 3> scales_;  ///< Of the two inputs and the output.
  BytePairs results_;
};

/// `Rule` has `value(a, b)` and, if gradients pass, the derivatives `by_left(a, b)` and `by_right(a, b)`, with
/// `kLinear` where those ignore their arguments, and `kSum` where both are 1. `kWeights` lists the slots whose
/// constants can be trained. It may have `in_integers(left scale, right scale, output scale)`, a function from
/// steps to steps.
template <class Rule>
class BroadcastKernel : public KernelOf<Broadcast> {
 public:
  BroadcastKernel(const Broadcast& meaning, const Node& node) : KernelOf(meaning) {
    if constexpr (requires { Rule::in_integers(1, 1, 1); }) {
      if (!grid_) return;
      if (traits_.bytes)
        table_.emplace(node, *grid_, Rule::in_integers(node.scale(0), node.scale(1), grid_->scale),
                       std::array{Rule::by_left(0, 0), Rule::by_right(0, 0)});
      exact_ = [grid = *grid_, left = Grid{node.scale(0)}, right = Grid{node.scale(1)},
                combine = Rule::in_integers(node.scale(0), node.scale(1), grid_->scale)](float a, float b) {
        return grid.value(combine(left.steps(a), right.steps(b)));
      };
    }
  }

 private:
  void forward(const Call& call) const override {
    if (table_) return table_->look_up(call);
    if (traits_.fused) return add_forward(call);
    for (int sample = 0; sample < call.samples; ++sample) {
      const float* left = call.inputs[0].at(sample);
      const float* right = call.inputs[1].at(sample);
      float* result = call.outputs[0].at(sample);
      if (exact_) {
        walk_.each([&](int64_t i, int64_t a, int64_t b) { result[i] = exact_(left[a], right[b]); });
        continue;
      }
      walk_.each([=](int64_t i, int64_t a, int64_t b) { result[i] = Rule::value(left[a], right[b]); });
      for (int64_t i = 0; whole_numbers_ && i < call.outputs[0].size; ++i) result[i] = std::trunc(result[i]);
    }
  }

  void backward(const Call& call) const override {
    if (traits_.fused) return add_backward(call, pending_bounds(call));
    if constexpr (requires { Rule::by_left(0, 0); }) {
      for (int sample = 0; sample < call.samples; ++sample) {
        const float* left = call.inputs[0].at(sample);
        const float* right = call.inputs[1].at(sample);
        const float* errors = call.outputs[0].gradient_at(sample);
        if (call.inputs[0].gradient) {
          float* gradient = call.inputs[0].gradient_at(sample);
          walk_.each([=](int64_t i, int64_t a, int64_t b) {
            gradient[a] += errors[i] * Rule::by_left(left[a], right[b]);
          });
        }
        if (call.inputs[1].gradient) {
          float* gradient = call.inputs[1].gradient_at(sample);
          walk_.each([=](int64_t i, int64_t a, int64_t b) {
            gradient[b] += errors[i] * Rule::by_right(left[a], right[b]);
          });
        }
      }
    }
  }

  std::function<float(float, float)> exact_;
  std::optional<ByteTable> table_;
};

template <class Rule>
Broadcast broadcast_by(const Node& node) {
  Broadcast::Form form;
  if constexpr (requires { Rule::kWeights; }) form.weights.assign(Rule::kWeights.begin(), Rule::kWeights.end());
  form.differentiable = requires { Rule::by_left(0, 0); };
  form.linear = requires { Rule::kLinear; };
  form.has_integer_form = requires { Rule::in_integers(1, 1, 1); };
  form.sum = requires { Rule::kSum; };
  return {node, form};
}

template <class Rule>
Implementation broadcasting() {
  return implement<broadcast_by<Rule>, BroadcastKernel<Rule>>();
}

}  // namespace hone
