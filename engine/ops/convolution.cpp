// CONV_2D and FULLY_CONNECTED, which is a convolution with one tap.
#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/filtered.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Convolving : public Filtered {
 public:
  void prepare(int samples, const std::vector<bool>& gradients) override {
    convolution_.prepare(samples * images_, true, gradients[0], gradients[1]);
  }

  void pack(std::span<const Port> inputs, float* packed, int part, int parts) const override {
    convolution_.pack(filter(inputs), packed, part, parts);
  }

 protected:
  using Filtered::Filtered;

  void set_convolution(Convolution convolution) {
    convolution_ = std::move(convolution);
    traits_.macs = images_ * convolution_.macs();
    traits_.packed = computed_ ? 0 : convolution_.packed_size();
    traits_.scratch = std::max(convolution_.scratch_size(), computed_ ? convolution_.packed_size() : 0);
    traits_.gates = !computed_ && convolution_.can_gate();
  }

  void convolve(const Call& call) const override {
    if (computed_) pack(call.inputs, call.scratch, 0, 1);
    convolution_.forward(call.inputs[0].values, computed_ ? call.scratch : call.packed, output(call), load(call));
  }

  void differentiate(const Call& call) const override { convolution_.backward(start_backward(call), load(call)); }

 private:
  Convolution convolution_;
};

struct Conv2D : Convolving {
  explicit Conv2D(const Node& node) : Convolving(node) {
    const Shape& input = node.shape(0, 4);
    const Shape& filter = filter_shape(node, 1, 4);
    const int groups = input[3] / filter[3];
    require(groups > 0 && input[3] % filter[3] == 0 && filter[0] % groups == 0,
            "its filter {} does not fit its input {}", to_string(filter), to_string(input));
    const Window window = sliding_window(node, filter[1], filter[2]);
    set_output(node, {input[0], window.y.output, window.x.output, filter[0]}, input[0]);
    set_convolution({window, input[3], filter[0], groups});
  }
};

struct FullyConnected : Convolving {
  explicit FullyConnected(const Node& node) : Convolving(node) {
    const Shape& input = node.shape(0);
    const Shape& weights = filter_shape(node, 1, 2);
    const bool keep = node.options().flag("keep_num_dims");
    require(!node.options().text("weights_format").starts_with("SHUFFLED"), "its weights are stored shuffled");
    require(node.size(0) % weights[1] == 0 && (!keep || (!input.empty() && input.back() == weights[1])),
            "its weights {} do not fit its input {}", to_string(weights), to_string(input));
    const auto rows = static_cast<int>(node.size(0) / weights[1]);
    Shape shape = keep ? input : Shape{rows, 0};
    shape.back() = weights[0];
    set_output(node, shape, 1);
    set_convolution({{.x = {.input = rows, .output = rows}}, weights[1], weights[0]});
  }
};

}  // namespace

Operators convolution_operators() {
  return {{"CONV_2D", make<Conv2D>, Category::Convolution, OutputScale::Calibrated, 3},
          {"FULLY_CONNECTED", make<FullyConnected>, Category::Dense, OutputScale::Calibrated, 4}};
}

}  // namespace hone
