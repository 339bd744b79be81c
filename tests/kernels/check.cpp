// Every kernel, on every instruction set that the processor has, against plain loops and Eigen. This needs no Qt,
// so that tools/test-arm64 can build it for another processor.
#include <Eigen/Core>
#include <cstdio>
#include <random>

#include "engine/kernels/buffer.h"
#include "engine/kernels/cpu.h"
#include "engine/kernels/depthwise.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/update.h"

namespace {

using namespace hone;
using Exact = Eigen::ArrayXd;

std::mt19937 generator;
int passed = 0;
int failed = 0;

int pick(int low, int high) { return low + static_cast<int>(generator() % (high - low + 1)); }

Buffer noise(int64_t size) {
  Buffer values(size);
  for (float& value : values.span()) value = static_cast<float>(pick(-1000, 1000)) / 1000;
  return values;
}

Exact exact(const Buffer& values) {
  return Eigen::Map<Eigen::ArrayXf>(values.data(), std::ssize(values.span())).cast<double>();
}

void expect(bool condition, const char* what) {
  ++(condition ? passed : failed);
  if (!condition) std::printf("FAIL %s on %s\n", what, current_instruction_set().c_str());
}

/// Also fails if anything was written past the end.
void expect_near(const Buffer& found, const Exact& wanted, const char* what) {
  const bool contained = Eigen::Map<Eigen::ArrayXf>(found.data() + found.size(), kLine).isZero(0);
  expect(contained && (exact(found) - wanted).matrix().norm() <= 1e-5 * (1e-3 + wanted.matrix().norm()), what);
}

WindowAxis any_axis() {
  WindowAxis axis{pick(1, 18), 1, pick(1, 4), pick(1, 2), pick(1, 2)};
  axis.padding = pick(0, (axis.taps - 1) * axis.dilation);
  axis.output = (axis.input + axis.stride - 1) / axis.stride;
  return axis;
}

/// Calls `visit(input pixel, output pixel, tap)` for each cell of each window.
template <class Visit>
void each_cell(const Window& window, int samples, Visit visit) {
  for (int output = 0; output < samples * window.output_pixels(); ++output) {
    for (int tap = 0; tap < window.taps(); ++tap) {
      const int y = output / window.x.output % window.y.output * window.y.stride +
                    tap / window.x.taps * window.y.dilation - window.y.padding;
      const int x =
          output % window.x.output * window.x.stride + tap % window.x.taps * window.x.dilation - window.x.padding;
      if (y < 0 || y >= window.y.input || x < 0 || x >= window.x.input) continue;
      visit((output / window.output_pixels() * window.y.input + y) * window.x.input + x, output, tap);
    }
  }
}

void check_convolution(bool separate) {
  // Some have enough pixels for several bands.
  const int rows = pick(0, 3) ? pick(1, 150) : pick(1000, 2000);
  const Window window = pick(0, 2) == 0 ? Window{.x = {rows, rows}} : Window{any_axis(), any_axis()};
  const int inputs = pick(0, 1) ? pick(1, 9) : pick(10, window.pointwise() ? 300 : 40);
  const int outputs = separate ? inputs : pick(1, window.pointwise() ? 150 : 70);
  const Convolution::Load load{pick(1, 2), pick(0, 1) ? 1 : 16};
  const int depth = window.taps() * inputs;
  const Buffer input = noise(int64_t{load.samples} * window.input_pixels() * inputs);
  const Buffer errors = noise(int64_t{load.samples} * window.output_pixels() * outputs);
  const Buffer filter = noise(int64_t{separate ? 1 : outputs} * depth);
  const Buffer bias = noise(outputs);
  const Buffer output = noise(std::ssize(errors.span()));
  const Buffer input_gradient = noise(std::ssize(input.span()));
  const Buffer filter_gradient = noise(std::ssize(filter.span()));
  const Buffer bias_gradient(outputs);
  Convolution convolution(window, inputs, outputs);
  const bool accumulate = separate || pick(0, 1);
  const bool gate = (separate || convolution.can_gate()) && pick(0, 1);
  const Exact inside = (exact(input) > 0 && exact(input) < 0.5).cast<double>();

  Exact wanted = exact(bias).replicate(std::ssize(output.span()) / outputs, 1);
  Exact wanted_input = exact(input_gradient) * (accumulate && !gate);
  Exact wanted_filter = exact(filter_gradient) * accumulate;
  each_cell(window, load.samples, [&](int from, int to, int tap) {
    for (int o = 0; o < outputs; ++o) {
      for (int c = separate ? o : 0; c < (separate ? o + 1 : inputs); ++c) {
        const int weight = (separate ? 0 : o * depth) + tap * inputs + c;
        wanted.data()[to * outputs + o] += input.data()[from * inputs + c] * filter.data()[weight];
        wanted_input.data()[from * inputs + c] += errors.data()[to * outputs + o] * filter.data()[weight];
        wanted_filter.data()[weight] += errors.data()[to * outputs + o] * input.data()[from * inputs + c];
      }
    }
  });

  const Convolution::Result result{output.data(), Write::Replace, bias.data(), {-1, 2}};
  const Write write = accumulate ? Write::Add : Write::Replace;
  const Convolution::Result to_input = gate ? Convolution::Result{input.data(), Write::Gate, nullptr, {0, 0.5F}}
                                            : Convolution::Result{input_gradient.data(), write};
  if (separate) {
    const Pixels pixels{inputs, inputs, 2};
    depthwise(forward_regions(window, pixels), inputs, input.data(), filter.data(), result, load);
    depthwise_gradients(backward_regions(window, pixels), inputs, input.data(), errors.data(), filter.data(),
                        to_input, filter_gradient.data(), load);
  } else {
    convolution.prepare(2, true, true, true);
    const Buffer packed(convolution.packed_size());
    const Buffer scratch(convolution.scratch_size());
    for (int part = 0; part < 3; ++part) convolution.pack(filter.data(), packed.data(), part, 3);
    convolution.forward(input.data(), packed.data(), result, load);
    convolution.backward({.input = input.data(),
                          .filter = filter.data(),
                          .output_gradient = errors.data(),
                          .input_gradient = to_input,
                          .filter_gradient = {filter_gradient.data(), write},
                          .bias_gradient = bias_gradient.data(),
                          .scratch = scratch.data()},
                         load);
    expect_near(bias_gradient, exact(errors).reshaped(outputs, Eigen::AutoSize).rowwise().sum(), "bias gradient");
  }
  expect_near(output, wanted.max(-1).min(2), separate ? "depthwise" : "convolution");
  expect_near(gate ? input : input_gradient, gate ? Exact(wanted_input * inside) : wanted_input, "input gradient");
  expect_near(filter_gradient, wanted_filter, "filter gradient");
}

void check_rows() {
  const int rows = pick(1, 30);
  const int columns = pick(1, 40);
  const int count = rows * columns;
  const Buffer values = noise(count), gradient = noise(count), sums = noise(columns), result(count);
  const Exact masked = (exact(values) > 0 && exact(values) < 0.5).select(exact(gradient), 0);
  const Exact wanted_sums = exact(sums) + masked.reshaped(columns, rows).rowwise().sum();
  mask_and_sum_rows(gradient.data(), values.data(), rows, columns, {0, 0.5F}, sums.data());
  expect_near(gradient, masked, "mask");
  expect_near(sums, wanted_sums, "row sums");
  transpose(values.data(), columns, rows, columns, result.data(), rows);
  expect_near(result, exact(values).reshaped(columns, rows).transpose().reshaped(), "transpose");
  const Exact powers = (9 * exact(values)).exp();
  expect(std::abs(softmax(values.data(), 9, result.data(), count) - std::log(powers.sum())) < 1e-5,
         "log of the sum");
  expect_near(result, powers / powers.sum(), "softmax");
  expect(std::abs(sum_of_squares(values.data(), count) - exact(values).square().sum()) < 1e-6 * count,
         "sum of squares");
  values.data()[0] = NAN;
  clamp(values.data(), result.data(), count, {0, 6});
  expect(std::isnan(result.data()[0]) && std::isnan(softmax(values.data(), 1, result.data(), count)),
         "NaN is kept");
}

void check_update(bool adam) {
  constexpr int kSize = 3 * kLine;
  const Buffer weights = noise(kSize), first = noise(kSize), second(kSize), one = noise(kSize),
               other = noise(kSize);
  const Exact gradient = 0.5 * (exact(one) + exact(other)) + 0.1 * exact(weights);
  const Exact moment = 0.75 * exact(first) + (adam ? 0.25 : 1) * gradient;
  const Exact wanted =
      0.9 * exact(weights) - 0.01 * (adam ? Exact(moment / ((0.5 * gradient.square()).sqrt() + 1e-3)) : moment);
  const std::array<const float*, 2> lanes{one.data(), other.data()};
  apply_update({adam, 0.01F, 0.75F, 0.5F, 1e-3F, 0.1F, 0.9F, 0.5F},
               {weights.data(), first.data(), second.data(), lanes}, 0, kSize);
  expect_near(weights, wanted, "update");
}

}  // namespace

int main() {
  for (const std::string& name : instruction_sets()) {
    expect(use_instruction_set(name) && current_instruction_set() == name, "forcing");
    std::printf("%s\n", name.c_str());
    for (int round = 0; round < 60; ++round) {
      check_convolution(false);
      check_convolution(true);
      check_rows();
      check_update(round % 2 == 0);
    }
  }
  volatile float tiny = 1e-38F;
  const FlushDenormals flush;
  expect(tiny / 100 == 0, "denormals are flushed");
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}
