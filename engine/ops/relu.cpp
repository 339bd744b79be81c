#include "engine/ops/relu.h"

#include "engine/kernels/rows.h"
#include "engine/ops/registry.h"

namespace hone {

Clamp::Clamp(const Node& node, Bounds bounds) : SameShape(node, Reads::Nothing) {
  limit_to(bounds);
  traits_.fused = true;
  grid_ = compute_in_integers(node, 1);
  traits_.bytes = grid_.has_value();
  if (grid_) traits_.sample_scratch = node.size(0);
}

ClampKernel::ClampKernel(const Clamp& meaning, const Node& node) : KernelOf(meaning) {
  if (!grid_) return;
  input_ = ByteScale(*node.inputs[0].tensor);
  output_ = ByteScale(*node.outputs[0]);
  const Multiplier rescale(static_cast<double>(node.scale(0)) / grid_->scale);
  for (int byte = 0; byte < 256; ++byte)
    results_.push_back(std::clamp<int64_t>(rescale(byte - input_.zero()), grid_->low, grid_->high) +
                       output_.zero());
  for (int byte = 0; byte < 256; ++byte) keeps_bytes_ = keeps_bytes_ && results_[byte] == byte;
}

void ClampKernel::forward(const Call& call) const {
  const int64_t count = call.samples * call.outputs[0].size;
  if (!grid_) return clamp(call.inputs[0].values, call.outputs[0].values, count, bounds());
  if (keeps_bytes_ && call.outputs[0].in_bytes)
    return read_bytes(input_.of(call.inputs[0]), 0, count, output_.of(call.outputs[0]).bytes());
  auto* bytes = reinterpret_cast<uint8_t*>(call.scratch);
  read_bytes(input_.of(call.inputs[0]), 0, count, bytes);
  write_bytes(output_.of(call.outputs[0]), count,
              [bytes, results = results_.data()](int64_t i) { return results[bytes[i]]; });
}

void ClampKernel::backward(const Call& call) const {
  const Port& output = call.outputs[0];
  const int64_t count = call.samples * output.size;
  mask_gradient(output.gradient, output.values, count, pending_bounds(call));
  scale_into(output.gradient, 1, call.inputs[0].gradient, count, call.inputs[0].accumulate);
}

namespace {

/// The input above 0, and a multiple of it below: LEAKY_RELU, and ABS.
class Leaky : public SameShape {
 public:
  explicit Leaky(const Node& node)
      : SameShape(node), slope_(node.operation.type == "ABS" ? -1 : node.options().real("alpha")) {
    grid_ = compute_in_integers(node, 1);
    if (!grid_) return;
    input_.scale = node.scale(0);
    above_ = Multiplier(input_.scale / grid_->scale);
    below_ = Multiplier(input_.scale * std::abs(slope_) / grid_->scale);
  }

 protected:
  float slope_;
  std::optional<Grid> grid_;
  Grid input_;
  Multiplier above_, below_;
};

class LeakyKernel : public KernelOf<Leaky> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    const std::span values(call.inputs[0].values, call.samples * call.inputs[0].size);
    if (!grid_) {
      std::ranges::transform(values, call.outputs[0].values,
                             [slope = slope_](float x) { return x > 0 ? x : slope * x; });
      return;
    }
    std::ranges::transform(values, call.outputs[0].values, [&](float x) {
      const int64_t steps = input_.steps(x);
      return grid_->value(steps >= 0 ? above_(steps) : below_(slope_ < 0 ? -steps : steps));
    });
  }

  void backward(const Call& call) const override {
    const Port input = call.inputs[0];
    const float at_zero = slope_ < 0 ? 0 : slope_;
    for (int64_t i = 0, count = call.samples * input.size; i < count; ++i)
      input.gradient[i] += call.outputs[0].gradient[i] * (input.values[i] > 0   ? 1
                                                          : input.values[i] < 0 ? slope_
                                                                                : at_zero);
  }
};

template <int kLow, int kHigh = 0>
Clamp relu(const Node& node) {
  return Clamp(node, Bounds{kLow, kHigh ? kHigh : Bounds::kInfinity});
}

}  // namespace

Operators relu_operators() {
  return {{"ABS", implement<Leaky, LeakyKernel>(), Category::Arithmetic, OutputScale::Calibrated},
          {"LEAKY_RELU", implement<Leaky, LeakyKernel>(), Category::Activation, OutputScale::Calibrated},
          {"RELU", implement<relu<0>, ClampKernel>(), Category::Activation, OutputScale::Calibrated},
          {"RELU6", implement<relu<0, 6>, ClampKernel>(), Category::Activation, OutputScale::Calibrated},
          {"RELU_0_TO_1", implement<relu<0, 1>, ClampKernel>(), Category::Activation, OutputScale::Calibrated},
          {"RELU_N1_TO_1", implement<relu<-1, 1>, ClampKernel>(), Category::Activation, OutputScale::Calibrated}};
}

}  // namespace hone
