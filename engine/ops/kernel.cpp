#include "engine/ops/kernel.h"

#include <algorithm>
#include <cmath>

#include "engine/kernels/rows.h"

namespace hone {

void Kernel::run_forward(const Call& call) const {
  forward(call);
  const Bounds bounds = meaning().bounds();
  const float step = meaning().rounding_step();
  const Meaning::Curve curve = meaning().curve();
  const std::span values(call.outputs[0].values, call.samples * call.outputs[0].size);
  if (!meaning().traits().fused && !bounds.open()) clamp(values.data(), values.data(), std::ssize(values), bounds);
  if (step > 0 && !meaning().traits().rounds)
    round_to_steps(values.data(), step, step, values.data(), std::ssize(values));
  if (curve == Meaning::Curve::None) return;
  for (float& value : values)
    value = curve == Meaning::Curve::Tanh ? std::tanh(value) : static_cast<float>(std::signbit(value));
}

void Kernel::run_backward(const Call& call) const {
  const Meaning::Curve curve = meaning().curve();
  const Port& output = call.outputs[0];
  const int64_t count = call.samples * output.size;
  for (int64_t i = 0; curve != Meaning::Curve::None && i < count; ++i) {
    output.gradient[i] *= curve == Meaning::Curve::Tanh ? 1 - output.values[i] * output.values[i] : 0;
  }
  if (!meaning().traits().fused) {
    mask_gradient(output.gradient, output.values, count, pending_bounds(call));
    for (const Port& input : call.inputs) {
      if (input.gradient && !input.accumulate)
        std::fill_n(input.gradient, input.stride * (call.samples - 1) + input.size, 0.0F);
    }
  }
  backward(call);
}

}  // namespace hone
