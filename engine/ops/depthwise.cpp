#include "engine/kernels/depthwise.h"

#include <algorithm>
#include <numeric>

#include "engine/kernels/narrow/byte_sliding.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"
#include "engine/kernels/sliding.h"
#include "engine/model/error.h"
#include "engine/ops/filtered.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class DepthwiseConv2D : public Filtered {
 public:
  explicit DepthwiseConv2D(const Node& node) : Filtered(node) {
    const Shape& input = node.shape(0, 4);
    const Shape& filter = filter_shape(node, 1, 4);
    // The option of this name is often left at 0, so runtimes go by the shapes.
    require(filter[0] == 1 && input[3] > 0 && filter[3] % input[3] == 0, "its filter {} does not fit its input {}",
            to_string(filter), to_string(input));
    input_channels_ = input[3];
    mapping_.window = sliding_window(node, filter[1], filter[2]);
    set_output(node, {input[0], mapping_.window.y.output, mapping_.window.x.output, filter[3]}, input[0]);
    traits_.macs = elements(traits_.shapes[0]) * mapping_.window.taps();
    traits_.gates = !computed_ && channels_ == input_channels_;
    traits_.maps = traits_.gates && !grid_ && can_slide(mapping_.window);
    traits_.strips = traits_.maps && mapping_.images == 1;
    traits_.borders = true;
    if (channels_ > input_channels_)
      traits_.sample_scratch += elements(Shape{input[0], input[1], input[2], filter[3]});
  }
};

/// With a depth multiplier, the input's channels are first repeated, so that the loops never see one.
class DepthwiseKernel : public FilteredKernel {
 public:
  DepthwiseKernel(const Filtered& meaning, const Node& node)
      : FilteredKernel(meaning, node),
        multiplier_(channels_ / input_channels_),
        slides_(can_slide(mapping_.window)) {}

  void prepare(int samples, const std::vector<bool>& gradients) override {
    if (slides_) return;
    const Pixels pixels{channels_, channels_, samples * mapping_.images};
    forward_ = forward_regions(mapping_.window, pixels);
    if (gradients[0] || gradients[1]) backward_ = backward_regions(mapping_.window, pixels);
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
    const float* input = repeated_input(call);
    if (slides_)
      return slide(call.strip ? *call.strip : mapping_.window, channels_, input, call.inputs[1].values,
                   output(call), load(call), call.inputs[0].map);
    depthwise(forward_, channels_, input, call.inputs[1].values, output(call), load(call));
  }

  /// A band of rows at a time, so that its floats stay in the cache.
  void convolve_integers(const Call& call) const override {
    if (!slides_ || multiplier_ > 1) return FilteredKernel::convolve_integers(call);
    if (call.inputs[0].in_bytes && call.outputs[0].in_bytes && can_slide_bytes(integers_->rescaling)) {
      for (int64_t image = 0; image < load(call).samples; ++image) {
        slide_bytes(mapping_.window, integers_->input.of(call.inputs[0]), integers_->filter.data(),
                    integers_->rescaling, integers_->output.of(call.outputs[0]), image);
      }
      return;
    }
    const WindowAxis rows = mapping_.window.y;
    const int64_t input_row = int64_t{mapping_.window.x.input} * channels_;
    const int64_t width = mapping_.window.x.output;
    const auto band =
        static_cast<int>(std::max<int64_t>(4, kBandFloats / (rows.stride * input_row + width * channels_)));
    for (int64_t image = 0; image < load(call).samples; ++image) {
      for (int y = 0; y < rows.output; y += band) {
        const Share some(y, std::min(y + band, rows.output));
        const Window part = strip_of(mapping_.window, some);
        const int64_t first = rows_read(rows, some).begin;
        float* sums = call.scratch + part.y.input * input_row;
        read_steps(integers_->input.of(call.inputs[0]), (image * rows.input + first) * input_row,
                   part.y.input * input_row, call.scratch);
        slide(part, channels_, call.scratch, integers_->filter.data(), {sums}, {});
        rescale(integers_->rescaling,
                {sums, false, channels_, part.y.output * width, (image * rows.output + y) * width, 0, channels_},
                integers_->output.of(call.outputs[0]));
      }
    }
  }

  void differentiate(const Call& call) const override {
    const Port& input = call.inputs[0];
    Convolution::Backward pass = start_backward(call);
    mask_and_sum_rows(pass.output_gradient, pass.output, call.samples * call.outputs[0].size / channels_, channels_,
                      pass.bounds, slides_ ? nullptr : pass.bias_gradient);
    float* weights = pass.filter_gradient.values;
    if (weights && pass.filter_gradient.write == Write::Replace) std::fill_n(weights, call.inputs[1].size, 0.0F);
    const bool repeated = multiplier_ > 1 && input.gradient;
    pass.input = weights || input.map ? repeated_input(call) : nullptr;
    if (repeated) pass.input_gradient = {call.scratch};
    if (slides_) {
      slide_back(mapping_.window, channels_, pass, load(call), input.map);
    } else {
      depthwise_gradients(backward_, channels_, pass.input, pass.output_gradient, pass.filter, pass.input_gradient,
                          weights, load(call));
    }
    if (!repeated) return;
    for (int64_t i = 0; i < call.samples * input.size; ++i) {
      const float* terms = call.scratch + i * multiplier_;
      input.gradient[i] = std::accumulate(terms, terms + multiplier_, input.accumulate ? input.gradient[i] : 0.0F);
    }
  }

  int multiplier_;
  bool slides_;
  std::vector<Region> forward_;
  std::vector<Region> backward_;
};

}  // namespace

Operators depthwise_operators() {
  return {{"DEPTHWISE_CONV_2D", implement<DepthwiseConv2D, DepthwiseKernel>(), Category::Convolution,
           OutputScale::Calibrated}};
}

}  // namespace hone
