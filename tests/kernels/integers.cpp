#include <algorithm>

#include <array>
#include "engine/kernels/narrow/byte_convolution.h"
#include "engine/kernels/narrow/byte_pairs.h"
#include "engine/kernels/narrow/byte_sliding.h"
#include "tests/kernels/checking.h"

namespace hone::checking {

namespace {

/// Powers of two make halves to round. One channel in `rarity` needs more than 32 bits, unless that is 0.
Rescaling any_rescaling(int outputs, int depth, const Quantized& output, bool rectified, int rarity) {
  const auto rare = [&] { return rarity > 0 && pick(1, rarity) == 1; };
  std::vector<Rescaling::Channel> channels;
  for (int o = 0; o < outputs; ++o) {
    const bool dead = rectified && pick(0, 9) == 0;
    const double factor =
        rare() ? 1.5 : std::ldexp(pick(0, 1) ? 1 : pick(500, 999) / 500.0, dead ? -30 : -pick(1, 14));
    channels.push_back(
        {dead || rare() ? INT32_MAX : pick(-9999, 9999), int64_t{depth} * 255 * 255, Multiplier(factor)});
  }
  const int high = 255 - output.zero;
  return {{output.scale, 0, rectified ? 0 : -output.zero, pick(0, 1) ? high : high / 2}, channels};
}

void check_byte_sliding() {
  const int stride = pick(1, 2), channels = 8 * pick(1, 5);
  const Window window{three_taps(stride, 12), three_taps(stride, 110)};
  const Buffer from(int64_t{2} * window.input_pixels() * channels),
      to(int64_t{2} * window.output_pixels() * channels);
  const Quantized input{from.data(), true, 1, pick(0, 255)}, output{to.data(), true, 1, pick(0, 1) * pick(0, 200)};
  const Rescaling rescaling = any_rescaling(channels, 9, output, true, 0);
  // Only code without vectors declines.
  if (!can_slide_bytes(rescaling)) return expect(current_instruction_set() == "SCALAR", "bytes slide");
  std::generate_n(input.bytes(), from.size(), [] { return pick(0, 255); });
  const Buffer filter(int64_t{9} * channels);
  for (float& weight : filter.span()) weight = static_cast<float>(pick(-255, 255));
  std::vector<int64_t> sums(to.size());
  each_cell(window, 2, [&](int pixel, int result, int tap) {
    for (int c = 0; c < channels; ++c)
      sums[result * channels + c] +=
          (input.bytes()[pixel * channels + c] - input.zero) * std::lround(filter.data()[tap * channels + c]);
  });
  for (int image = 0; image < 2; ++image) slide_bytes(window, input, filter.data(), rescaling, output, image);
  bool right = output.bytes()[to.size()] == 0;
  for (size_t i = 0; i < sums.size(); ++i) {
    const Rescaling::Channel& channel = rescaling.channels[i % channels];
    right &= static_cast<float>(output.bytes()[i] - output.zero) ==
             rescaling.grid.value(channel.multiplier(sums[i] + channel.bias));
  }
  expect(right, "sliding bytes");
}

/// The table decides, whether the guess is exact, a little off, or far too steep for fixed point.
void check_pairs() {
  const auto slope = [] { return pick(-2000, 2000) / (pick(0, 9) ? 1009.0 : 4.0); };
  const BytePairs::Guess guess{slope(), slope(), static_cast<double>(pick(-100, 200))};
  const double error = pick(0, 2) * (pick(0, 3) ? 5e-4 : 0.1);
  const int low = pick(0, 100);
  std::vector<uint8_t> table, left(pick(5000, 6000)), right(left.size()), wanted;
  for (int first = 0; first < 256; ++first) {
    for (int second = 0; second < 256; ++second) {
      const double value = first * guess.left + second * guess.right + guess.offset + error * pick(-1, 1);
      table.push_back(static_cast<uint8_t>(std::clamp<int64_t>(std::llround(value), low, 255)));
    }
  }
  for (size_t i = 0; i < left.size(); ++i) {
    left[i] = pick(0, 255), right[i] = pick(0, 255);
    wanted.push_back(table[left[i] * 256 + right[i]]);
  }
  BytePairs(table, guess).apply(left.data(), right.data(), std::ssize(left), left.data());
  expect(left == wanted, "pairs of bytes");
}

}  // namespace

void check_integers() {
  check_pairs();
  check_byte_sliding();
  const std::vector<DotKernel> kernels = dot_kernels(Word::Bytes);
  const LayerShape shape = any_layer();
  const Convolution::Load load{pick(1, 2), shape.threads};
  const int inputs = shape.inputs, outputs = shape.outputs, depth = shape.window.taps() * inputs;
  const Buffer from(int64_t{load.samples} * shape.window.input_pixels() * inputs);
  const Buffer to(int64_t{load.samples} * shape.window.output_pixels() * outputs);
  const Quantized input{from.data(), pick(0, 1) == 1, 0.03F, pick(0, 255)};
  const Quantized output{to.data(), pick(0, 1) == 1, 0.5F, pick(0, 255)};
  std::vector<int> steps(from.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i] = pick(0, 255) - input.zero;
    if (input.in_bytes) input.bytes()[i] = static_cast<uint8_t>(steps[i] + input.zero);
    if (!input.in_bytes) input.values[i] = input.scale * static_cast<float>(steps[i]);
  }
  // As in int8, or as in uint8 with any zero point.
  const int filter_zero = std::array{128, 0, pick(0, 255)}[pick(0, 2)];
  std::vector<float> filter(shape.filter_size());
  for (float& weight : filter) weight = static_cast<float>(pick(0, 255) - filter_zero);

  std::vector<int64_t> sums(to.size());
  each_cell(shape.window, load.samples, [&](int pixel, int result, int tap) {
    for (int o = 0; o < outputs; ++o) {
      for (int c = 0; c < inputs; ++c)
        sums[result * outputs + o] +=
            steps[pixel * inputs + c] * static_cast<int>(filter[o * depth + tap * inputs + c]);
    }
  });
  const Rescaling rescaling = any_rescaling(outputs, depth, output, pick(0, 1) == 1, 60);
  const std::vector<Rescaling::Channel>& channels = rescaling.channels;
  const auto is_right = [&] {
    for (size_t i = 0; i < sums.size(); ++i) {
      const Rescaling::Channel& channel = channels[i % outputs];
      const float found =
          output.in_bytes ? output.scale * static_cast<float>(output.bytes()[i] - output.zero) : to.data()[i];
      if (found != rescaling.grid.value(channel.multiplier(sums[i] + channel.bias))) return false;
    }
    const uint8_t* end = output.bytes() + to.size() * (output.in_bytes ? 1 : sizeof(float));
    return std::count(end, end + kLine, 0) == kLine;
  };
  for (const DotKernel& kernel : kernels) {
    const Buffer scratch(ByteConvolution::scratch_size(shape));
    std::ranges::fill(to.span(), 0);
    ByteConvolution(shape, kernel, filter, input.zero, rescaling).forward(input, output, scratch.data(), load);
    expect(is_right(), std::string(kernel.name).c_str());
  }

  const Buffer whole(std::max(from.size(), to.size()));
  read_steps(input, 0, std::ssize(steps), whole.data());
  expect(std::equal(steps.begin(), steps.end(), whole.data()), "steps");
  for (size_t i = 0; i < sums.size(); ++i) whole.data()[i] = static_cast<float>(sums[i] %= 1 << 24);
  rescale(rescaling, {whole.data(), false, outputs, std::ssize(sums) / outputs, 0, 0, outputs}, output);
  expect(is_right(), "rescaling of floats");
}

}  // namespace hone::checking
