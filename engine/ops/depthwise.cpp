#include "engine/kernels/depthwise.h"

#include <algorithm>
#include <numeric>

#include "engine/model/error.h"
#include "engine/ops/filtered.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// With a depth multiplier, the input's channels are first repeated, so that the kernels never see one.
class DepthwiseConv2D : public Filtered {
 public:
  explicit DepthwiseConv2D(const Node& node) : Filtered(node) {
    const Shape& input = node.shape(0, 4);
    const Shape& filter = filter_shape(node, 1, 4);
    // The option of this name is often left at 0, so runtimes go by the shapes.
    require(filter[0] == 1 && input[3] > 0 && filter[3] % input[3] == 0, "its filter {} does not fit its input {}",
            to_string(filter), to_string(input));
    multiplier_ = filter[3] / input[3];
    window_ = sliding_window(node, filter[1], filter[2]);
    set_output(node, {input[0], window_.y.output, window_.x.output, filter[3]}, input[0]);
    traits_.macs = elements(traits_.shapes[0]) * window_.taps();
    if (multiplier_ > 1) traits_.sample_scratch += elements(Shape{input[0], input[1], input[2], filter[3]});
  }

  void prepare(int samples, const std::vector<bool>& gradients) override {
    const Pixels pixels{channels_, channels_, samples * images_};
    forward_ = forward_regions(window_, pixels);
    if (gradients[0]) backward_ = backward_regions(window_, pixels);
  }

 private:
  const float* repeated_input(const Call& call) const {
    const Port& input = call.inputs[0];
    if (multiplier_ == 1) return input.values;
    for (int64_t i = 0; i < call.samples * input.size; ++i)
      std::fill_n(call.scratch + i * multiplier_, multiplier_, input.values[i]);
    return call.scratch;
  }

  void convolve(const Call& call) const override {
    depthwise(forward_, channels_, repeated_input(call), call.inputs[1].values, output(call), load(call));
  }

  void backward(const Call& call) const override {
    const Port& input = call.inputs[0];
    const Port& filter = call.inputs[1];
    const float* errors = call.outputs[0].gradient;
    bias_gradient(call);
    if (filter.gradient) {
      if (!filter.accumulate) std::fill_n(filter.gradient, filter.size, 0.0F);
      depthwise_filter_gradient(forward_, channels_, repeated_input(call), errors, filter.gradient, load(call));
    }
    if (!input.gradient) return;
    if (multiplier_ == 1)
      return depthwise(backward_, channels_, errors, filter.values, gradient(input), load(call));
    depthwise(backward_, channels_, errors, filter.values, {call.scratch}, load(call));
    for (int64_t i = 0; i < call.samples * input.size; ++i) {
      const float* terms = call.scratch + i * multiplier_;
      input.gradient[i] = std::accumulate(terms, terms + multiplier_, input.accumulate ? input.gradient[i] : 0.0F);
    }
  }

  Window window_;
  int multiplier_ = 1;
  std::vector<Region> forward_;
  std::vector<Region> backward_;
};

}  // namespace

Operators depthwise_operators() {
  return {{"DEPTHWISE_CONV_2D", make<DepthwiseConv2D>, Category::Convolution, OutputScale::Calibrated, 3}};
}

}  // namespace hone
