#include "engine/kernels/narrow/byte_convolution.h"

#include <numeric>

#include "engine/kernels/share.h"

namespace hone {
namespace {

constexpr int kBytesInWord = sizeof(float);
/// The pixels of a pointwise window that are copied at once, where they must be.
constexpr int kCopiedPixels = 8 * kDotUnit;

int64_t part_floats(const LayerShape& shape) {
  const int64_t pixels = shape.window.pointwise() ? kCopiedPixels : FlatWindow(shape.window).pixels();
  return kBlockSums + round_up(pixels * shape.inputs / kBytesInWord + 2 * kDotUnit, kLine);
}

/// The products are of bytes, and not of steps. The biases take the difference.
Rescaling for_bytes(const Rescaling& rescaling, std::span<const float> filter, int zero) {
  std::vector<Rescaling::Channel> channels = rescaling.channels;
  const size_t depth = filter.size() / channels.size();
  for (size_t output = 0; output < channels.size(); ++output) {
    const std::span<const float> row = filter.subspan(output * depth, depth);
    channels[output].bias -= zero * std::llround(std::accumulate(row.begin(), row.end(), 0.0));
  }
  return {rescaling.grid, std::move(channels)};
}

}  // namespace

bool ByteConvolution::fits(const LayerShape& shape) {
  constexpr int kMostRuns = 64;
  return shape.filter_size() / shape.outputs * 255 * 255 <= INT32_MAX && FlatWindow::fits(shape.window) &&
         FlatWindow(shape.window).run_count() <= kMostRuns;
}

int64_t ByteConvolution::scratch_size(const LayerShape& shape) { return shape.threads * part_floats(shape); }

ByteConvolution::ByteConvolution(const LayerShape& shape, const DotKernel& kernel, std::span<const float> filter,
                                 int input_zero, const Rescaling& rescaling)
    : shape_(shape),
      kernel_(kernel),
      flat_(shape.window),
      run_words_((flat_.run_taps() * shape.inputs - 1) / kBytesInWord + 1),
      rescaling_(for_bytes(rescaling, filter, input_zero - kernel.centre)) {
  const auto [lowest, highest] = std::ranges::minmax(filter);
  const int terms = std::max({1, (static_cast<int>(highest) + 126) / 127, (127 - static_cast<int>(lowest)) / 128});
  for (int term = 0; term < terms; ++term) std::ranges::copy(flat_.runs(shape.inputs), std::back_inserter(runs_));
  const int64_t run_size = round_up(run_words_, kDotUnit) * kDotPanel;
  packed_ = Buffer(round_up(shape.outputs, kDotPanel) / kDotPanel * std::ssize(runs_) * run_size);
  const int run_bytes = flat_.run_taps() * shape.inputs, run_count = flat_.run_count();
  const int64_t term_bytes = run_count * run_size * kBytesInWord;
  const float* weight = filter.data();
  for (int output = 0; output < shape.outputs; ++output) {
    for (int run = 0; run < run_count; ++run) {
      auto* start = reinterpret_cast<int8_t*>(packed_.data() + output % kDotPanel +
                                              (output / kDotPanel * std::ssize(runs_) + run) * run_size);
      for (int byte = 0; byte < run_bytes; ++byte) {
        int8_t* to = start + byte / kBytesInWord * kDotPanel * kBytesInWord + byte % kBytesInWord;
        for (int left = static_cast<int>(*weight++), term = 0; term < terms; ++term, to += term_bytes)
          left -= * to = static_cast<int8_t>(std::clamp(left, -128, 127));
      }
    }
  }
}

void ByteConvolution::multiply(const uint8_t* copy, int64_t first, int rows, const Quantized& output,
                               float* sums) const {
  const Dots dots{.rows = rows,
                  .columns = shape_.outputs,
                  .a = reinterpret_cast<const std::byte*>(copy),
                  .a_stride = int64_t{flat_.step()} * shape_.inputs,
                  .runs = runs_,
                  .words = run_words_,
                  .b = packed_.data(),
                  .b_panel = std::ssize(runs_) * round_up(run_words_, kDotUnit) * kDotPanel,
                  .sums = sums};
  in_blocks(kernel_, dots, [&](const Dots& block, int first_row, int column) {
    const auto write = [&](int row, int64_t pixel, int count) {
      rescale(rescaling_,
              {block.sums + (row - first_row) * block.sums_stride, true, block.sums_stride, count, first + pixel,
               column, block.columns},
              output);
    };
    if (shape_.window.pointwise()) return write(first_row, first_row, block.rows);
    flat_.each_stretch(first_row, block.rows, write);
  });
}

void ByteConvolution::forward(const Quantized& input, const Quantized& output, float* scratch,
                              Convolution::Load load) const {
  const Window& window = shape_.window;
  const int64_t inputs = shape_.inputs;
  const int parts = shape_.parts(load);
  in_parts(parts, [&](int part) {
    const Share share(shape_.pieces(load), part, parts);
    float* sums = scratch + part * part_floats(shape_);
    auto* copy = reinterpret_cast<uint8_t*>(sums + kBlockSums);
    if (!window.pointwise()) {
      std::fill_n(copy, flat_.pixels() * inputs, input.zero);
      for (int64_t image = share.begin; image < share.end; ++image) {
        for (int y = 0; y < window.y.input; ++y) {
          read_bytes(input, (image * window.y.input + y) * window.x.input * inputs, window.x.input * inputs,
                     copy + flat_.place_of_row(y) * inputs);
        }
        multiply(copy, image * window.output_pixels(), flat_.rows(), output, sums);
      }
      return;
    }
    // A kernel may read whole units of rows, so only those can stay where they are.
    const int64_t in_place = input.in_bytes ? share.size() / kDotUnit * kDotUnit : 0;
    if (in_place > 0)
      multiply(input.bytes() + share.begin * inputs, share.begin, static_cast<int>(in_place), output, sums);
    for (int64_t first = share.begin + in_place; first < share.end; first += kCopiedPixels) {
      const int64_t count = std::min<int64_t>(kCopiedPixels, share.end - first);
      read_bytes(input, first * inputs, count * inputs, copy);
      multiply(copy, first, static_cast<int>(count), output, sums);
    }
  });
}

}  // namespace hone
