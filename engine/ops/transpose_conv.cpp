#include <algorithm>
#include <array>
#include <cstring>

#include "engine/kernels/buffer.h"
#include "engine/kernels/convolution.h"
#include "engine/kernels/rows.h"
#include "engine/model/error.h"
#include "engine/ops/geometry.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

/// The adjoint of a convolution from the output to the input: its forward pass is that one's input gradient, and
/// the other way round. That convolution's filter is this one's with the first and last axes swapped.
class TransposedConvolution : public Meaning {
 protected:
  TransposedConvolution(const Node& node, int input, int bias)
      : Meaning(node), input_(input), filter_(filter_shape(node, 1, 4)) {
    require(node.shape(input, 4)[3] == filter_[3], "its filter {} does not fit its input {}", to_string(filter_),
            to_string(node.shape(input)));
    require(node.constant(1) && (!node.has(bias) || node.constant(bias)),
            "its weights are computed while the model runs");
    check_bias(node, bias, filter_[0]);
    mapping_.images = node.shape(input)[0];
    traits_.weights = {1, bias};
    traits_.bias = bias;
  }

  void set_window(const Node& node, const Window& window) {
    demand_tables(node, window, mapping_.images, filter_[0], filter_[3]);
    std::swap(node.demands.tables, node.demands.input_tables);
    mapping_.window = window;
    adjoint_ = Convolution(window, filter_[0], filter_[3]);
    traits_.shapes = {{mapping_.images, window.y.input, window.x.input, filter_[0]}};
    traits_.macs = mapping_.images * adjoint_.macs();
    traits_.packed = filter_size() + adjoint_.packed_size();
    traits_.scratch = filter_size() + adjoint_.scratch_size();
  }

  int64_t filter_size() const { return round_up(elements(filter_), kLine); }

  int input_;
  Shape filter_;
  Convolution adjoint_;  ///< Only its geometry, until the kernel prepares its tables.
};

class TransposedConvolutionKernel : public KernelOf<TransposedConvolution> {
 public:
  using KernelOf::KernelOf;

  void prepare(int samples, const std::vector<bool>& gradients) override {
    adjoint_.prepare(samples * mapping_.images, gradients[input_], true, gradients[1]);
  }

  void pack(std::span<const Port> inputs, float* packed, int part, int /*parts*/) const override {
    if (part != 0) return;
    each_weight([&](int64_t stored, int64_t swapped) { packed[swapped] = inputs[1].values[stored]; });
    adjoint_.pack(packed, packed + filter_size(), 0, 1);
  }

 private:
  Port bias(const Call& call) const {
    return traits_.bias < std::ssize(call.inputs) ? call.inputs[traits_.bias] : Port();
  }

  template <class Visit>
  void each_weight(Visit visit) const {
    const int64_t taps = int64_t{filter_[1]} * filter_[2];
    for (int64_t row = 0; row < filter_[0] * taps; ++row) {
      for (int64_t in = 0; in < filter_[3]; ++in)
        visit(row * filter_[3] + in, (in * taps + row % taps) * filter_[0] + row / taps);
    }
  }

  void forward(const Call& call) const override {
    adjoint_.input_gradient(call.inputs[input_].values, call.packed,
                            {.values = call.outputs[0].values, .bias = bias(call).values},
                            {call.samples * mapping_.images, call.threads});
  }

  void backward(const Call& call) const override {
    const Convolution::Load load{call.samples * mapping_.images, call.threads};
    const Port& input = call.inputs[input_];
    float* errors = call.outputs[0].gradient;
    if (bias(call).gradient)
      mask_and_sum_rows(errors, errors, call.samples * call.outputs[0].size / filter_[0], filter_[0], {},
                        bias(call).gradient);
    if (input.gradient) adjoint_.forward(errors, call.packed + filter_size(), {input.gradient, Write::Add}, load);
    if (!call.inputs[1].gradient) return;
    adjoint_.backward({.input = errors,
                       .output_gradient = input.values,
                       .filter_gradient = {call.scratch},
                       .scratch = call.scratch + filter_size()},
                      load);
    each_weight([&](int64_t stored, int64_t swapped) { call.inputs[1].gradient[stored] += call.scratch[swapped]; });
  }
};

struct TransposeConv : TransposedConvolution {
  explicit TransposeConv(const Node& node) : TransposedConvolution(node, 2, 3) {
    const std::vector<int> shape = node.integers(0, 4);
    const bool same = node.options().text("padding") == "SAME";
    Window window{window_axis(shape[1], filter_[1], node.positive("stride_h"), 1, same),
                  window_axis(shape[2], filter_[2], node.positive("stride_w"), 1, same)};
    window.y.output = node.shape(2)[1];
    window.x.output = node.shape(2)[2];
    set_window(node, window);
  }
};

/// MediaPipe's. Its options are three 32-bit numbers: 1 for SAME padding or 2 for VALID, and the strides across and
/// down.
struct TransposeConvWithBias : TransposedConvolution {
  explicit TransposeConvWithBias(const Node& node) : TransposedConvolution(node, 0, 2) {
    std::array<int32_t, 3> options{};
    require(node.operation.custom_options.size() >= sizeof options, "its options are missing");
    std::memcpy(options.data(), node.operation.custom_options.data(), sizeof options);
    const auto axis = [&](int input, int taps, int stride) {
      require(stride >= 1 && input >= 1 && int64_t{stride} * input + taps <= kMaxElements, "its stride is {}",
              stride);
      const int cut = options[0] == 1 ? std::max(0, taps - (input - 1) % stride - 1) : 0;
      return WindowAxis{stride * (input - 1) + taps - cut, input, taps, stride, 1, cut / 2};
    };
    set_window(node,
               {axis(node.shape(0)[1], filter_[1], options[2]), axis(node.shape(0)[2], filter_[2], options[1])});
  }
};

}  // namespace

Operators transpose_conv_operators() {
  return {{"TRANSPOSE_CONV", implement<TransposeConv, TransposedConvolutionKernel>(), Category::Convolution,
           OutputScale::Calibrated},
          {"Convolution2DTransposeBias", implement<TransposeConvWithBias, TransposedConvolutionKernel>(),
           Category::Convolution}};
}

}  // namespace hone
