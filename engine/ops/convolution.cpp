// CONV_2D and FULLY_CONNECTED, which is a convolution with one tap.
#include <algorithm>

#include "engine/kernels/narrow/byte_convolution.h"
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
  void set_window(const Node& node, const Window& window, int input_channels, int groups = 1) {
    mapping_.window = window;
    input_channels_ = input_channels;
    groups_ = groups;
    const Convolution sizes(window, input_channels, channels_, groups);
    traits_.macs = mapping_.images * sizes.macs();
    traits_.borders = true;
    traits_.strips = window.pointwise() && !computed_ && !grid_ && mapping_.images == 1;
    if (const auto packed = packed_convolution(node)) {
      traits_.packed = packed->packed_size();
      traits_.scratch = packed->scratch_size();
      traits_.gates = packed->can_gate();
      return;
    }
    traits_.packed = computed_ || grid_ ? 0 : sizes.packed_size();
    traits_.scratch = std::max(sizes.scratch_size(), computed_ ? sizes.packed_size() : 0);
    traits_.gates = !computed_ && sizes.can_gate();
    const LayerShape shape = layer_shape(node);
    if (grid_ && ByteConvolution::fits(shape))
      traits_.scratch = std::max(traits_.scratch, ByteConvolution::scratch_size(shape));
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
    set_window(node, window, input[3], groups);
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
    set_window(node, {.x = {.input = rows, .output = rows}}, weights[1]);
  }
};

class ConvolutionKernel : public FilteredKernel {
 public:
  ConvolutionKernel(const Filtered& meaning, const Node& node)
      : FilteredKernel(meaning, node),
        direct_(mapping_.window, input_channels_, channels_, groups_),
        packed_(packed_convolution(node)) {
    if (!integers_) return;
    const std::vector<DotKernel> kernels = dot_kernels(Word::Bytes);
    if (groups_ == 1 && !kernels.empty() && ByteConvolution::fits(layer_shape(node))) {
      in_bytes_.emplace(layer_shape(node), kernels.front(), integers_->filter.span(), integers_->input.zero(),
                        integers_->rescaling);
    } else {
      packed_steps_ = Buffer(direct_.packed_size());
      direct_.pack(integers_->filter.data(), packed_steps_.data(), 0, 1);
    }
    integers_->filter = {};
  }

  void prepare(int samples, const std::vector<bool>& gradients) override {
    if (!packed_ && !in_bytes_) direct_.prepare(samples * mapping_.images, true, gradients[0], gradients[1]);
  }

  void pack(std::span<const Port> inputs, float* packed, int part, int parts) const override {
    if (packed_) return packed_->pack(inputs[1].values, packed, part, parts);
    if (traits_.packed > 0) direct_.pack(inputs[1].values, packed, part, parts);
  }

 private:
  void convolve(const Call& call) const override {
    const float* input = call.inputs[0].values;
    if (packed_) return packed_->forward(input, call.packed, output(call), call.scratch, load(call));
    if (computed_) direct_.pack(call.inputs[1].values, call.scratch, 0, 1);
    const float* filter = computed_ ? call.scratch : integers_ ? packed_steps_.data() : call.packed;
    direct_.forward(input, filter, output(call), load(call));
  }

  void convolve_integers(const Call& call) const override {
    if (!in_bytes_) return FilteredKernel::convolve_integers(call);
    in_bytes_->forward(integers_->input.of(call.inputs[0]), integers_->output.of(call.outputs[0]), call.scratch,
                       load(call));
  }

  void differentiate(const Call& call) const override {
    if (packed_) return packed_->backward(start_backward(call), call.packed, load(call));
    direct_.backward(start_backward(call), load(call));
  }

  Convolution direct_;
  std::unique_ptr<PackedConvolution> packed_;  ///< In its place,
  std::optional<ByteConvolution> in_bytes_;    ///< and likewise.
  Buffer packed_steps_;                        ///< The filter for the direct products of whole numbers.
};

}  // namespace

Operators convolution_operators() {
  return {{"CONV_2D", implement<Conv2D, ConvolutionKernel>(), Category::Convolution, OutputScale::Calibrated},
          {"FULLY_CONNECTED", implement<FullyConnected, ConvolutionKernel>(), Category::Dense,
           OutputScale::Calibrated}};
}

}  // namespace hone
