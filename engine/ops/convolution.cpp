// CONV_2D and FULLY_CONNECTED, which is a convolution with one tap.
#include <algorithm>

#include "engine/model/error.h"
#include "engine/ops/filtered.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Convolving : public Filtered {
 protected:
  using Filtered::Filtered;

  /// Call after set_output().
  void set_window(const Window& window, int input_channels, int groups = 1) {
    mapping_.window = window;
    input_channels_ = input_channels;
    groups_ = groups;
    const Convolution sizes(window, input_channels, channels_, groups);
    traits_.macs = mapping_.images * sizes.macs();
    traits_.packed = computed_ ? 0 : sizes.packed_size();
    traits_.scratch = std::max(sizes.scratch_size(), computed_ ? sizes.packed_size() : 0);
    traits_.gates = !computed_ && sizes.can_gate();
  }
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
    set_window(window, input[3], groups);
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
    set_window({.x = {.input = rows, .output = rows}}, weights[1]);
  }
};

class ConvolutionKernel : public FilteredKernel {
 public:
  ConvolutionKernel(const Filtered& meaning, const Node& node)
      : FilteredKernel(meaning, node), convolution_(mapping_.window, input_channels_, channels_, groups_) {}

  void prepare(int samples, const std::vector<bool>& gradients) override {
    convolution_.prepare(samples * mapping_.images, true, gradients[0], gradients[1]);
  }

  void pack(std::span<const Port> inputs, float* packed, int part, int parts) const override {
    convolution_.pack(filter(inputs), packed, part, parts);
  }

 private:
  void convolve(const Call& call) const override {
    if (computed_) pack(call.inputs, call.scratch, 0, 1);
    convolution_.forward(call.inputs[0].values, computed_ ? call.scratch : call.packed, output(call), load(call));
  }

  void differentiate(const Call& call) const override { convolution_.backward(start_backward(call), load(call)); }

  Convolution convolution_;
};

}  // namespace

Operators convolution_operators() {
  return {{"CONV_2D", implement<Conv2D, ConvolutionKernel>(), Category::Convolution, OutputScale::Calibrated},
          {"FULLY_CONNECTED", implement<FullyConnected, ConvolutionKernel>(), Category::Dense,
           OutputScale::Calibrated}};
}

}  // namespace hone
