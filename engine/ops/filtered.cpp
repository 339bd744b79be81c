#include "engine/ops/filtered.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "engine/kernels/narrow/bfloat16.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"
#include "engine/kernels/winograd.h"
#include "engine/model/error.h"
#include "engine/ops/geometry.h"

namespace hone {

Filtered::Filtered(const Node& node)
    : Meaning(node), computed_(!node.constant(1) || (node.has(2) && !node.constant(2))) {
  traits_.weights = {1, 2};
  traits_.bias = 2;
  traits_.reads = computed_ ? Reads::Inputs : Reads::InputsForWeights;
  traits_.fused = true;
}

void Filtered::set_output(const Node& node, Shape shape, int images) {
  channels_ = shape.back();
  mapping_.images = images;
  check_bias(node, 2, channels_);
  traits_.shapes = {std::move(shape)};
  if (!computed_) grid_ = compute_in_integers(node, 2);
  if (!grid_) return;
  require(node.inputs[1].tensor->constant(), "its integer weights are not stored in the file");
  require(!node.has(2) || (node.inputs[2].tensor->type == DataType::Int32 && node.inputs[2].tensor->constant()),
          "its bias is not int32");
  traits_.sample_scratch += node.size(0) + elements(traits_.shapes[0]);
  traits_.bytes = true;
}

std::unique_ptr<PackedConvolution> Filtered::packed_convolution(const Node& node) const {
  const LayerShape shape = layer_shape(node);
  if (computed_ || grid_ || groups_ > 1) return nullptr;
  if (node.bfloat16 && BFloat16Convolution::pays(shape)) {
    // Vector units gain less by bfloat16 than by Winograd's fewer products, and less than they lose on the zeros
    // with which a stride spreads the gradient.
    const DotKernel kernel = dot_kernels(Word::BFloat16).front();
    const bool strided = shape.window.y.stride * shape.window.x.stride > 1;
    if (kernel.tiles || !(strided || Winograd::pays(shape)))
      return std::make_unique<BFloat16Convolution>(shape, kernel);
  }
  return Winograd::pays(shape) ? std::make_unique<Winograd>(shape) : nullptr;
}

FilteredKernel::FilteredKernel(const Filtered& meaning, const Node& node) : KernelOf(meaning) {
  if (!grid_) return;
  Tensor stored = *node.inputs[1].tensor;
  const std::vector<float> scales =
      std::exchange(stored.quantization.scales, std::vector<float>(stored.quantization.scales.size(), 1));
  Buffer filter(real_values(stored));
  const int64_t depth = std::ssize(filter.span()) / channels_;
  std::vector<Rescaling::Channel> channels;
  for (int channel = 0; channel < channels_; ++channel) {
    int32_t bias = 0;
    if (node.has(2)) std::memcpy(&bias, node.inputs[2].tensor->data.data() + channel * sizeof bias, sizeof bias);
    // LiteRT takes the product of a uint8 layer's scales in single precision, and rounds a dense layer only once.
    const double product = static_cast<double>(node.scale(0)) * scales[channel % scales.size()];
    channels.push_back(
        {bias, depth * 255 * 255,
         Multiplier((stored.type == DataType::UInt8 ? static_cast<float>(product) : product) / grid_->scale),
         node.operation.type == "FULLY_CONNECTED" ? product / grid_->scale : 0});
  }
  integers_ = {ByteScale(*node.inputs[0].tensor), ByteScale(*node.outputs[0]), std::move(filter),
               Rescaling(*grid_, std::move(channels))};
}

void FilteredKernel::sample_by_sample(const Call& call, void (FilteredKernel::*pass)(const Call&) const) const {
  for (int sample = 0; sample < call.samples; ++sample) {
    const auto one = [&](Port port) {
      if (port.values) port.values = port.at(sample);
      if (port.gradient) port.gradient = port.gradient_at(sample);
      port.accumulate = port.accumulate || (port.stride == 0 && sample > 0);
      return port;
    };
    const std::array inputs{one(call.inputs[0]), one(call.inputs[1]),
                            call.inputs.size() > 2 ? one(call.inputs[2]) : Port()};
    const Port output = one(call.outputs[0]);
    (this->*pass)({inputs, {&output, 1}, 1, call.threads, call.scratch});
  }
}

void FilteredKernel::backward(const Call& call) const {
  if (computed_) return sample_by_sample(call, &FilteredKernel::differentiate);
  differentiate(call);
}

void FilteredKernel::forward(const Call& call) const {
  if (computed_) return sample_by_sample(call, &FilteredKernel::convolve);
  if (integers_) return convolve_integers(call);
  convolve(call);
}

void FilteredKernel::convolve_integers(const Call& call) const {
  const int64_t inputs = call.samples * call.inputs[0].size, outputs = call.samples * call.outputs[0].size;
  read_steps(integers_->input.of(call.inputs[0]), 0, inputs, call.scratch);
  const std::array<Port, 2> whole{
      {{call.scratch, nullptr, call.inputs[0].stride, call.inputs[0].size}, {integers_->filter.data()}}};
  Port sums = call.outputs[0];
  sums.values = call.scratch + inputs;
  convolve({whole, {&sums, 1}, call.samples, call.threads, sums.values + outputs});
  const int64_t rows = outputs / channels_, band = kBandFloats / channels_ + 1;
  for (int64_t row = 0; row < rows; row += band) {
    rescale(integers_->rescaling,
            {sums.values + row * channels_, false, channels_, std::min(band, rows - row), row, 0, channels_},
            integers_->output.of(call.outputs[0]));
  }
}

Convolution::Result FilteredKernel::output(const Call& call) const {
  return {.values = call.outputs[0].values,
          .bias = call.inputs.size() > 2 ? call.inputs[2].values : nullptr,
          .bounds = bounds()};
}

Convolution::Backward FilteredKernel::start_backward(const Call& call) const {
  const auto gradient = [](const Port& port) -> Convolution::Result {
    if (port.gate) return {.values = port.gradient, .write = Write::Gate, .bounds = *port.gate};
    return {port.gradient, port.accumulate ? Write::Add : Write::Replace};
  };
  const Port bias = call.inputs.size() > 2 ? call.inputs[2] : Port();
  if (bias.gradient && !bias.accumulate) std::fill_n(bias.gradient, channels_, 0.0F);
  return {.input = call.inputs[0].values,
          .filter = call.inputs[1].values,
          .output = call.outputs[0].values,
          .output_gradient = call.outputs[0].gradient,
          .bounds = pending_bounds(call),
          .input_gradient = gradient(call.inputs[0]),
          .filter_gradient = gradient(call.inputs[1]),
          .bias_gradient = bias.gradient,
          .scratch = call.scratch};
}

}  // namespace hone
