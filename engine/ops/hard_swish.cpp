#include <algorithm>

#include "engine/ops/registry.h"

namespace hone {
namespace {

/// x relu6(x + 3) / 6 in 16-bit fixed point, as LiteRT's 8-bit kernel rounds it. In and out are steps.
int64_t integer_hard_swish(int64_t steps, float input_scale, float output_scale) {
  const auto saturate = [](int64_t value) { return std::clamp<int64_t>(value, INT16_MIN, INT16_MAX); };
  const auto narrow = [&](const Multiplier& factor) { return saturate(shift_up(factor.mantissa, 16)); };
  const float fine_scale = input_scale / 128;
  const Multiplier to_output(fine_scale / output_scale);
  const Multiplier to_gate(fine_scale / (3.0F / 32768));
  const int64_t fine = steps * 128;
  // The gate runs from -1 at x = -3 to 1 at x = 3. Its last doubling comes after the product.
  int64_t gate = shift_up(saturate(fine << std::max(to_gate.exponent - 1, 0)) * narrow(to_gate), 15);
  gate = to_gate.exponent > 0 ? saturate(2 * gate) : shift_away(gate, -to_gate.exponent);
  const int64_t product = (gate + 32768) / 2 * shift_up(fine * narrow(to_output), 15) / 32768;
  return shift_away(product, std::max(-to_output.exponent, 0));
}

class HardSwish : public SameShape {
 public:
  explicit HardSwish(const Node& node) : SameShape(node), grid_(compute_in_integers(node, 1)) {}

 protected:
  std::optional<Grid> grid_;
};

class HardSwishKernel : public KernelOf<HardSwish> {
 public:
  HardSwishKernel(const HardSwish& meaning, const Node& node) : KernelOf(meaning) {
    if (!grid_) return;
    input_.scale = node.scale(0);
    for (int steps = -kReach; steps <= kReach; ++steps)
      table_.push_back(grid_->value(integer_hard_swish(steps, input_.scale, grid_->scale)));
  }

 private:
  static constexpr int kReach = 255;

  void forward(const Call& call) const override {
    const std::span input(call.inputs[0].values, call.samples * call.inputs[0].size);
    if (table_.empty()) {
      std::ranges::transform(input, call.outputs[0].values,
                             [](float x) { return x * std::min(std::max(x + 3, 0.0F), 6.0F) * (1.0F / 6); });
    } else {
      std::ranges::transform(input, call.outputs[0].values, [&](float x) {
        return table_[std::clamp(input_.steps(x), -kReach, kReach) + kReach];
      });
    }
  }

  void backward(const Call& call) const override {
    const float* input = call.inputs[0].values;
    const float* errors = call.outputs[0].gradient;
    float* gradient = call.inputs[0].gradient;
    for (int64_t i = 0, count = call.samples * call.inputs[0].size; i < count; ++i) {
      gradient[i] += errors[i] * (input[i] <= -3 ? 0 : input[i] >= 3 ? 1 : input[i] * (1.0F / 3) + 0.5F);
    }
  }

  Grid input_;
  std::vector<float> table_;
};

}  // namespace

Operators hard_swish_operators() {
  return {{"HARD_SWISH", implement<HardSwish, HardSwishKernel>(), Category::Activation, OutputScale::Calibrated}};
}

}  // namespace hone
