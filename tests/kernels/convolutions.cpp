#include <bit>
#include "engine/kernels/depthwise.h"
#include "engine/kernels/narrow/bfloat16.h"
#include "engine/kernels/sliding.h"
#include "engine/kernels/winograd.h"
#include "tests/kernels/checking.h"

namespace hone::checking {
namespace {

/// Values that a bfloat16 holds, and a little more or less, which rounding to the nearest takes away again.
void blur(const Buffer& values, Exact& meant) {
  meant = (meant * 128).round() / 128;
  for (int64_t i = 0; i < meant.size(); ++i)
    values.data()[i] = static_cast<float>(meant[i] * (1 + pick(-1, 1) / 1024.0));
}

/// Random operands for one layer, and what plain loops make of them.
struct Case {
  Case(const LayerShape& shape, bool separate, bool can_gate, bool rounded = false)
      : shape(shape),
        load{pick(1, 3), shape.threads},
        input(noise(int64_t{load.samples} * shape.window.input_pixels() * shape.inputs)),
        errors(noise(int64_t{load.samples} * shape.window.output_pixels() * shape.outputs)),
        filter(noise(shape.filter_size() / (separate ? shape.outputs : 1))),
        accumulate(separate || pick(0, 1)),
        gate(can_gate && pick(0, 1)) {
    Exact x = exact(input), dy = exact(errors), w = exact(filter);
    if (rounded) blur(input, x), blur(errors, dy), blur(filter, w);
    wanted = exact(bias).replicate(dy.size() / shape.outputs, 1);
    wanted_input = exact(input_gradient) * (accumulate && !gate);
    wanted_filter = exact(filter_gradient) * accumulate;
    wanted_bias = exact(errors).reshaped(shape.outputs, Eigen::AutoSize).rowwise().sum();
    const int inputs = shape.inputs, outputs = shape.outputs;
    each_cell(shape.window, load.samples, [&](int from, int to, int tap) {
      for (int o = 0; o < outputs; ++o) {
        for (int c = separate ? o : 0; c < (separate ? o + 1 : inputs); ++c) {
          const int weight = ((separate ? 0 : o * shape.window.taps()) + tap) * inputs + c;
          wanted.data()[to * outputs + o] += x.data()[from * inputs + c] * w.data()[weight];
          wanted_input.data()[from * inputs + c] += dy.data()[to * outputs + o] * w.data()[weight];
          wanted_filter.data()[weight] += dy.data()[to * outputs + o] * x.data()[from * inputs + c];
        }
      }
    });
    if (gate) wanted_input *= (exact(input) > 0 && exact(input) < 0.5).cast<double>();
  }

  Convolution::Result result() const { return {output.data(), Write::Replace, bias.data(), {-1, 2}}; }

  Convolution::Backward backward(float* scratch = nullptr) const {
    const Write write = accumulate ? Write::Add : Write::Replace;
    return {.input = input.data(),
            .filter = filter.data(),
            .output_gradient = errors.data(),
            .input_gradient = gate ? Convolution::Result{input.data(), Write::Gate, nullptr, {0, 0.5F}}
                                   : Convolution::Result{input_gradient.data(), write},
            .filter_gradient = {filter_gradient.data(), write},
            .bias_gradient = bias_gradient.data(),
            .scratch = scratch};
  }

  void compare(const std::string& name, bool biases = true) const {
    expect_near(output, wanted.max(-1).min(2), name.c_str());
    expect_near(gate ? input : input_gradient, wanted_input, (name + ": input gradient").c_str());
    expect_near(filter_gradient, wanted_filter, (name + ": filter gradient").c_str());
    if (biases) expect_near(bias_gradient, wanted_bias, (name + ": bias gradient").c_str());
  }

  LayerShape shape;
  Convolution::Load load;
  Buffer input, errors, filter;
  bool accumulate, gate;
  Buffer bias = noise(shape.outputs), bias_gradient{bias.size()};
  Buffer output = noise(std::ssize(errors.span()));
  Buffer input_gradient = noise(std::ssize(input.span()));
  Buffer filter_gradient = noise(std::ssize(filter.span()));
  Exact wanted, wanted_input, wanted_filter, wanted_bias;
};

void check_direct(const LayerShape& shape) {
  Convolution convolution(shape.window, shape.inputs, shape.outputs);
  const Case one(shape, false, convolution.can_gate());
  const Buffer packed(convolution.packed_size()), scratch(convolution.scratch_size());
  for (int part = 0; part < 3; ++part) convolution.pack(one.filter.data(), packed.data(), part, 3);
  // An integer layer packs its filter before it knows its shard.
  convolution.prepare(3, true, true, true);
  convolution.forward(one.input.data(), packed.data(), one.result(), one.load);
  convolution.backward(one.backward(scratch.data()), one.load);
  one.compare("convolution");
  const Exact before = exact(one.output);
  convolution.forward(one.input.data(), packed.data(), {one.output.data(), Write::Add, one.bias.data()}, one.load);
  if (!one.gate) expect_near(one.output, before + one.wanted, "convolution: adding");
}

void check_depthwise() {
  LayerShape shape = any_layer();
  shape.outputs = shape.inputs;
  const Case one(shape, true, true);
  const Pixels pixels{shape.inputs, shape.inputs, 3};
  depthwise(forward_regions(shape.window, pixels), shape.inputs, one.input.data(), one.filter.data(), one.result(),
            one.load);
  depthwise_gradients(backward_regions(shape.window, pixels), shape.inputs, one.input.data(), one.errors.data(),
                      one.filter.data(), one.backward().input_gradient, one.filter_gradient.data(), one.load);
  one.compare("depthwise", false);
}

void check_sliding() {
  const int stride = pick(1, 2), channels = pick(1, 40);
  const Window window{three_taps(stride, 12), three_taps(stride, 75)};
  expect(can_slide(window), "3x3 slides");
  const Case one({window, channels, channels, pick(0, 1) ? 1 : 16}, true, true);
  slide(window, channels, one.input.data(), one.filter.data(), one.result(), one.load);
  slide_back(window, channels, one.backward(), one.load);
  one.compare("sliding");
}

/// The window takes a map of its input as it would take the mapped values.
void check_mapped_sliding() {
  const int stride = pick(1, 2), channels = pick(1, 40);
  const Window window{three_taps(stride, 12), three_taps(stride, 40)};
  Case one({window, channels, channels, 1}, true, true);
  const Buffer scale = noise(channels), offset = noise(channels), stored = noise(std::ssize(one.input.span()));
  const ChannelMap map{scale.data(), offset.data(), {0, 0.5F}, pick(0, 1) ? 0 : 1.0F / 16};
  map_channels({std::ssize(stored.span()), channels}, stored.data(), map, one.input.data());
  one.gate = true;
  const Buffer output(one.output.span()), filter_gradient(one.filter_gradient.span());
  Convolution::Result result = one.result();
  Convolution::Backward pass = one.backward();
  slide(window, channels, one.input.data(), one.filter.data(), result, one.load);
  slide_back(window, channels, pass, one.load);
  result.values = output.data();
  pass.input = stored.data();
  pass.input_gradient.values = one.input_gradient.data();
  pass.filter_gradient.values = filter_gradient.data();
  slide(window, channels, stored.data(), one.filter.data(), result, one.load, map);
  slide_back(window, channels, pass, one.load, map);
  expect_near(output, exact(one.output), "mapped sliding");
  expect_near(one.input_gradient, exact(one.input), "mapped sliding: input gradient");
  expect_near(filter_gradient, exact(one.filter_gradient), "mapped sliding: filter gradient");
}

void check_packed(const PackedConvolution& convolution, const Case& one, const std::string& name) {
  const Buffer packed(convolution.packed_size()), scratch(convolution.scratch_size());
  for (int part = 0; part < 3; ++part) convolution.pack(one.filter.data(), packed.data(), part, 3);
  // Scratch memory holds anything.
  std::ranges::fill(scratch.span(), std::bit_cast<float>(~uint32_t{0}));
  convolution.forward(one.input.data(), packed.data(), one.result(), scratch.data(), one.load);
  std::ranges::fill(scratch.span(), std::bit_cast<float>(~uint32_t{0}));
  convolution.backward(one.backward(scratch.data()), packed.data(), one.load);
  one.compare(name);
  expect(Eigen::Map<Eigen::ArrayXf>(scratch.data() + scratch.size(), kLine).isZero(0), "scratch suffices");
}

}  // namespace

void check_convolutions() {
  check_direct(any_layer());
  // A first layer, with few channels and many pixels.
  const auto long_axis = [] {
    WindowAxis axis{pick(30, 60), 1, pick(1, 5), pick(1, 2), 1};
    axis.padding = pick(0, axis.taps - 1);
    axis.output = (axis.input + axis.stride - 1) / axis.stride;
    return axis;
  };
  check_direct({{long_axis(), long_axis()}, pick(1, 4), pick(3, 8), pick(1, 3)});
  check_depthwise();
  check_sliding();
  check_mapped_sliding();
  const LayerShape dense{{three_taps(1, 20), three_taps(1, 20)}, pick(1, 40), pick(1, 40), pick(1, 3)};
  check_packed(Winograd(dense), Case(dense, false, false), "Winograd");
  const std::vector<DotKernel> kernels = dot_kernels(Word::BFloat16);
  const DotKernel& kernel = kernels[pick(0, static_cast<int>(kernels.size()) - 1)];
  const LayerShape shape = any_layer();
  check_packed(BFloat16Convolution(shape, kernel), Case(shape, false, true, true), std::string(kernel.name));
}

}  // namespace hone::checking
