#include "engine/ops/meaning.h"

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"

namespace hone {
namespace {

bool reads_outputs(Meaning::Reads reads) {
  return reads == Meaning::Reads::Outputs || reads == Meaning::Reads::InputsAndOutputs;
}

}  // namespace

Bounds activation_bounds(std::string_view activation) {
  if (activation == "RELU") return {.low = 0};
  if (activation == "RELU6") return {0, 6};
  if (activation == "RELU_N1_TO_1") return {-1, 1};
  require(activation.empty() || activation == "NONE", "its fused activation is {}", activation);
  return {};
}

Meaning::Meaning(const Node& node) {
  require(!node.outputs.empty(), "it has no output");
  // A recurrent operator's option of this name is its cell's activation.
  const bool recurrent =
      node.options().table.ends_with("LSTMOptions") || node.options().table.ends_with("RNNOptions");
  const std::string activation = recurrent ? "" : node.options().text("fused_activation_function");
  if (activation == "TANH" || activation == "SIGN_BIT") {
    curve_ = activation == "TANH" ? Curve::Tanh : Curve::SignBit;
    return;
  }
  bounds_ = activation_bounds(activation);
  // Older converters express ReLU6 by a quantized tensor's range alone.
  const auto range = node.outputs.size() == 1 ? real_range(*node.outputs[0]) : std::nullopt;
  if (range) limit_to({range->first, range->second});
  if (range && node.arithmetic != Arithmetic::Float) rounding_step_ = node.outputs[0]->quantization.scales[0];
}

std::optional<Grid> Meaning::compute_in_integers(const Node& node, size_t inputs) {
  const auto narrow = [](const Tensor& tensor) { return tensor.quantized() && size_of(tensor.type) == 1; };
  bool integer = node.arithmetic == Arithmetic::Integer && rounding_step_ > 0 && narrow(*node.outputs[0]);
  for (size_t slot = 0; slot < inputs; ++slot)
    integer = integer && node.has(slot) && narrow(*node.inputs[slot].tensor);
  if (!integer) return std::nullopt;
  const auto steps = [&](float bound) { return static_cast<int>(std::lround(bound / rounding_step_)); };
  const Grid grid{rounding_step_, static_cast<int>(node.outputs[0]->quantization.zero_points[0]),
                  steps(bounds_.low), steps(bounds_.high)};
  traits_.integer = true;
  bounds_ = {};
  rounding_step_ = 0;
  return grid.low <= grid.high ? grid : Grid{grid.scale, grid.zero_point};
}

void Meaning::limit_to(Bounds bounds) {
  bounds_ = {std::max(bounds_.low, bounds.low), std::min(bounds_.high, bounds.high)};
}

bool Meaning::backward_reads_outputs() const {
  return reads_outputs(traits_.reads) || !bounds_.open() || curve_ != Curve::None;
}

bool Meaning::can_be_gated() const { return !reads_outputs(traits_.reads) && curve_ == Curve::None; }

}  // namespace hone
