#include "engine/ops/relu.h"

#include "engine/kernels/rows.h"
#include "engine/ops/registry.h"

namespace hone {

Clamp::Clamp(const Node& node, Bounds bounds) : SameShape(node, Reads::Nothing) {
  limit_to(bounds);
  traits_.fused = true;
  grid_ = compute_in_integers(node, 1);
  if (grid_) input_.scale = node.scale(0);
}

void ClampKernel::forward(const Call& call) const {
  const int64_t count = call.samples * call.outputs[0].size;
  if (!grid_) return clamp(call.inputs[0].values, call.outputs[0].values, count, bounds());
  const Multiplier rescale(static_cast<double>(input_.scale) / grid_->scale);
  for (int64_t i = 0; i < count; ++i)
    call.outputs[0].values[i] = grid_->value(rescale(input_.steps(call.inputs[0].values[i])));
}

void ClampKernel::backward(const Call& call) const {
  const Port& output = call.outputs[0];
  const int64_t count = call.samples * output.size;
  mask_gradient(output.gradient, output.values, count, pending_bounds(call));
  scale_into(output.gradient, 1, call.inputs[0].gradient, count, call.inputs[0].accumulate);
}

namespace {

template <int kLow, int kHigh = 0>
Clamp relu(const Node& node) {
  return Clamp(node, Bounds{kLow, kHigh ? kHigh : Bounds::kInfinity});
}

}  // namespace

Operators relu_operators() {
  return {
      {"RELU", implement<relu<0>, ClampKernel>(), Category::Activation, OutputScale::Calibrated},
      {"RELU6", implement<relu<0, 6>, ClampKernel>(), Category::Activation, OutputScale::Calibrated},
      {"RELU_0_TO_1", implement<relu<0, 1>, ClampKernel>(), Category::Activation, OutputScale::Calibrated, 1},
      {"RELU_N1_TO_1", implement<relu<-1, 1>, ClampKernel>(), Category::Activation, OutputScale::Calibrated, 1}};
}

}  // namespace hone
