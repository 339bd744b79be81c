#include "engine/ops/filtered.h"

#include <algorithm>

#include "engine/kernels/rows.h"
#include "engine/ops/geometry.h"

namespace hone {

Filtered::Filtered(const Node& node) : Kernel(node) {
  traits_.weights = {1, 2};
  traits_.bias = 2;
  traits_.reads = Reads::InputsForWeights;
  traits_.fused = true;
}

void Filtered::set_output(const Node& node, Shape shape, int images) {
  channels_ = shape.back();
  images_ = images;
  check_bias(node, 2, channels_);
  traits_.shapes = {std::move(shape)};
}

Convolution::Result Filtered::output(const Call& call) const {
  return {.values = call.outputs[0].values,
          .bias = call.inputs.size() > 2 ? call.inputs[2].values : nullptr,
          .bounds = bounds()};
}

void Filtered::bias_gradient(const Call& call) const {
  const Port& result = call.outputs[0];
  const int64_t count = call.samples * result.size;
  if (call.inputs.size() > 2 && call.inputs[2].gradient) {
    const Port& bias = call.inputs[2];
    if (!bias.accumulate) std::fill_n(bias.gradient, channels_, 0.0F);
    mask_and_sum_rows(result.gradient, result.values, count / channels_, channels_, bounds(), bias.gradient);
  } else if (!bounds().open()) {
    mask_gradient(result.gradient, result.values, count, bounds());
  }
}

}  // namespace hone
