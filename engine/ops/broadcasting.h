#pragma once

#include <array>
#include <cmath>
#include <functional>

#include "engine/kernels/walk.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {

/// An operator that combines two broadcast inputs value by value. `Rule` has `value(a, b)` and, if gradients pass,
/// the derivatives `by_left(a, b)` and `by_right(a, b)`, with `kLinear` where those ignore their arguments.
/// `kWeights` lists the slots whose constants can be trained. It may have `in_integers(left scale, right scale,
/// output scale)`, a function from steps to steps.
template <class Rule>
class Broadcasting : public Kernel {
 public:
  explicit Broadcasting(const Node& node) : Kernel(node), integers_(!node.outputs[0]->real()) {
    const Shape full = broadcast(node.shape(0), node.shape(1));
    walk_ =
        Walk(full, {strides(full), broadcast_strides(node.shape(0), full), broadcast_strides(node.shape(1), full)});
    traits_.shapes = {full};
    traits_.broadcasts = true;
    // A scalar, such as an epsilon, is part of the formula.
    for (const int slot : {0, 1}) {
      if (requires { Rule::by_left(0, 0); } && node.size(slot) == 1) traits_.scalars.push_back(slot);
    }
    if constexpr (requires { Rule::kWeights; }) {
      for (const int slot : Rule::kWeights) {
        if (node.size(slot) > 1) traits_.weights.push_back(slot);
      }
    }
    if constexpr (requires { Rule::kLinear; }) traits_.reads = Reads::Nothing;
    if constexpr (requires { Rule::in_integers(1, 1, 1); }) {
      if (const auto grid = compute_in_integers(node, 2)) {
        exact_ = [=, left = Grid{node.scale(0)}, right = Grid{node.scale(1)},
                  combine = Rule::in_integers(node.scale(0), node.scale(1), grid->scale)](float a, float b) {
          return grid->value(combine(left.steps(a), right.steps(b)));
        };
      }
    }
  }

 private:
  void forward(const Call& call) const override {
    for (int sample = 0; sample < call.samples; ++sample) {
      const float* left = call.inputs[0].at(sample);
      const float* right = call.inputs[1].at(sample);
      float* result = call.outputs[0].at(sample);
      if (exact_) {
        walk_.each([&](int64_t i, int64_t a, int64_t b) { result[i] = exact_(left[a], right[b]); });
        continue;
      }
      walk_.each([=](int64_t i, int64_t a, int64_t b) { result[i] = Rule::value(left[a], right[b]); });
      for (int64_t i = 0; integers_ && i < call.outputs[0].size; ++i) result[i] = std::trunc(result[i]);
    }
  }

  void backward(const Call& call) const override {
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

  Walk walk_;
  bool integers_;
  std::function<float(float, float)> exact_;
};

}  // namespace hone
