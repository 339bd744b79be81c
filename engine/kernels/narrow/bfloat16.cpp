#include "engine/kernels/narrow/bfloat16.h"

#include <array>
#include <utility>

#include "engine/kernels/narrow/pairs.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"

namespace hone {
namespace {

constexpr int64_t kWordBytes = sizeof(float);

Window mirrored(const Window& window) {
  const auto back = [](const WindowAxis& axis) {
    return WindowAxis{(axis.output - 1) * axis.stride + 1,           axis.input, axis.taps, 1, axis.dilation,
                      (axis.taps - 1) * axis.dilation - axis.padding};
  };
  return {back(window.y), back(window.x)};
}

Convolution::Result moved(Convolution::Result result, int64_t row, int column) {
  result.values += row + column;
  if (result.bias) result.bias += column;
  return result;
}

/// A filter's gradient pairs each pixel with the one so many further on.
int half_of(int pixels) { return static_cast<int>(round_up((pixels + 1) / 2, kDotUnit)); }

/// Pairs the first `half` of so many rows with the rest, and fills up with zeros.
void pair_halves(const float* from, int rows, int half, int columns, float* to) {
  const int firsts = std::min(rows, half) * columns;
  make_pairs({.from = from, .words = firsts, .distance = firsts, .seconds = rows * columns - firsts, .to = to});
  std::fill(to + firsts, to + half * columns, 0.0F);
}

}  // namespace

BFloat16Convolution::Gathering::Gathering(const Window& window, const Window& sources, int depth, int columns)
    : flat(window),
      sources(sources),
      depth(depth),
      words((depth + 1) / 2),
      columns(columns),
      runs(flat.runs(words * kWordBytes)) {}

int64_t BFloat16Convolution::Gathering::place(int tap, int word) const {
  return (tap / flat.run_taps() * round_up(run_words(), kDotUnit) + tap % flat.run_taps() * words + word) *
         kDotPanel;
}

BFloat16Convolution::BFloat16Convolution(const LayerShape& shape, const DotKernel& kernel)
    : PackedConvolution(shape),
      kernel_(kernel),
      forward_(shape.window, {{shape.window.y.input}, {shape.window.x.input}}, shape.inputs, shape.outputs),
      backward_(mirrored(shape.window),
                {{.input = shape.window.y.output, .stride = shape.window.y.stride},
                 {.input = shape.window.x.output, .stride = shape.window.x.stride}},
                shape.outputs, shape.inputs),
      input_runs_(forward_.flat.runs(shape.inputs)) {}

bool BFloat16Convolution::pays(const LayerShape& shape) {
  constexpr int64_t kLeastMacsPerValue = 12;
  const Window& window = shape.window;
  const int64_t values =
      int64_t{window.input_pixels()} * shape.inputs + int64_t{window.output_pixels()} * shape.outputs;
  return shape.inputs >= 8 && shape.filter_size() * window.output_pixels() >= kLeastMacsPerValue * values &&
         values < 1 << 26 && FlatWindow::fits(window) && FlatWindow::fits(mirrored(window));
}

int BFloat16Convolution::band() const {
  if (!shape_.window.pointwise()) return 1;
  return static_cast<int>(round_up(std::max<int64_t>(256, kBandFloats / (shape_.inputs + shape_.outputs)), 32));
}

int64_t BFloat16Convolution::working_size() const {
  const bool pointwise = shape_.window.pointwise();
  const int64_t inputs = round_up(shape_.inputs, kDotPanel), outputs = round_up(shape_.outputs, kDotPanel);
  const int64_t pixels = pointwise ? band() : std::max(forward_.flat.pixels(), backward_.flat.pixels());
  // A filter's gradient needs the most: for each side a padded copy, and its pairs.
  return kBlockSums + 2 * (pixels + 2 * kDotUnit) * (inputs + outputs);
}

void BFloat16Convolution::pack(const float* filter, float* packed, int part, int parts) const {
  const int taps = shape_.window.taps(), inputs = shape_.inputs, outputs = shape_.outputs;
  const int64_t depth = int64_t{taps} * inputs;
  const Share rows(outputs, part, parts, kDotPanel);
  alignas(64) std::array<float, kDotPanel * kDotUnit> pairs;
  for (auto first = static_cast<int>(rows.begin); first < rows.end; first += kDotPanel) {
    const int count = std::min(kDotPanel, outputs - first);
    float* panel = packed + first / kDotPanel * forward_.panel_size();
    for (int tap = 0; tap < taps; ++tap) {
      for (int word = 0; word < forward_.words; word += kDotUnit) {
        const int words = std::min(kDotUnit, forward_.words - word);
        make_pairs({count, filter + first * depth + tap * inputs + word, depth, words, forward_.words,
                    std::min(words, inputs / 2 - word), pairs.data(), kDotUnit});
        transpose(pairs.data(), kDotUnit, count, words, panel + forward_.place(tap, word), kDotPanel);
      }
    }
  }
  const Share columns(inputs, part, parts, kDotPanel);
  for (auto first = static_cast<int>(columns.begin); first < columns.end; first += kDotPanel) {
    const int count = std::min(kDotPanel, inputs - first);
    float* panel = packed + forward_.packed_size() + first / kDotPanel * backward_.panel_size();
    for (int tap = 0; tap < taps; ++tap) {
      const float* from = filter + (taps - 1 - tap) * inputs + first;
      const int whole = outputs / 2;
      make_pairs(
          {whole, from, depth, count, backward_.words * depth, count, panel + backward_.place(tap, 0), kDotPanel});
      make_pairs({outputs % 2, from + whole * depth, 0, count, 0, 0, panel + backward_.place(tap, whole)});
    }
  }
}

void BFloat16Convolution::gather(const Gathering& product, const float* source, const float* packed,
                                 const Convolution::Result& target, float* scratch, int pieces) const {
  const bool pointwise = shape_.window.pointwise();
  const FlatWindow& flat = product.flat;
  float* copy = scratch + kBlockSums;
  Pairing pairing{pieces, source, product.depth, product.words, product.words, product.depth / 2, copy};
  if (pointwise) {
    pairing.to_stride = round_up(product.words, kDotUnit);
    pairing.pads = true;
    make_pairs(pairing);
  } else {
    std::fill_n(copy, flat.pixels() * product.words + kDotUnit, 0.0F);
    pairing.rows = product.sources.x.input;
    pairing.to_stride = int64_t{product.sources.x.stride} * product.words;
    for (int y = 0; y < product.sources.y.input; ++y, pairing.from += pairing.rows * product.depth) {
      pairing.to = copy + flat.place_of_row(y * product.sources.y.stride) * product.words;
      make_pairs(pairing);
    }
  }
  const Dots dots{.rows = pointwise ? pieces : flat.rows(),
                  .columns = product.columns,
                  .a = reinterpret_cast<const std::byte*>(copy),
                  .a_stride = kWordBytes * (pointwise ? pairing.to_stride : flat.step() * product.words),
                  .runs = product.runs,
                  .words = product.run_words(),
                  .b = packed,
                  .b_panel = product.panel_size(),
                  .sums = scratch};
  in_blocks(kernel_, dots, [&](const Dots& block, int first, int column) {
    const auto write = [&](int row, int64_t pixel, int count) {
      write_sums(block.sums + (row - first) * block.sums_stride, block.sums_stride, count, block.columns,
                 moved(target, pixel * product.columns, column), product.columns);
    };
    if (pointwise) return write(first, first, block.rows);
    flat.each_stretch(first, block.rows, write);
  });
}

// The depth is the pixels. A is the output's gradient, transposed, and B the input as each run of taps sees it.
void BFloat16Convolution::filter_gradient(const float* input, const float* errors,
                                          const Convolution::Result& gradient, float* scratch, int pieces) const {
  const Window& window = shape_.window;
  const FlatWindow& flat = forward_.flat;
  const int inputs = shape_.inputs, outputs = shape_.outputs;
  const int rows = window.pointwise() ? pieces : flat.rows();
  const int half = half_of(rows);
  float* next = scratch + kBlockSums;
  const auto take = [&](int64_t size) { return std::exchange(next, next + round_up(size, kLine)); };
  float* error_pairs = take(int64_t{half} * outputs);
  float* transposed = take(half * round_up(outputs, kDotUnit));
  float* input_pairs = next;
  if (window.pointwise()) {
    pair_halves(errors, rows, half, outputs, error_pairs);
    pair_halves(input, rows, half, inputs, input_pairs);
  } else {
    float* copy = take(std::max<int64_t>(flat.pixels() * inputs, int64_t{rows} * outputs));
    std::fill_n(copy, rows * outputs, 0.0F);
    flat.each_stretch(0, rows, [&](int row, int pixel, int count) {
      std::copy_n(errors + pixel * outputs, count * outputs, copy + row * outputs);
    });
    pair_halves(copy, rows, half, outputs, error_pairs);
    std::fill_n(copy, flat.pixels() * inputs, 0.0F);
    for (int y = 0; y < window.y.input; ++y)
      std::copy_n(input + y * window.x.input * inputs, window.x.input * inputs,
                  copy + flat.place_of_row(y) * inputs);
    const int64_t distance = int64_t{half} * flat.step() * inputs;
    const auto words = static_cast<int>(flat.pixels() * inputs - distance);
    make_pairs({.from = copy, .words = words, .distance = distance, .seconds = words, .to = input_pairs = next});
  }
  transpose(error_pairs, outputs, half, outputs, transposed, half);

  constexpr std::array<int64_t, 1> kOneRun{};
  const int columns = flat.run_taps() * inputs;
  const int64_t depth = int64_t{window.taps()} * inputs;
  for (int run = 0; run < flat.run_count(); ++run) {
    const Dots dots{.rows = outputs,
                    .columns = columns,
                    .a = reinterpret_cast<const std::byte*>(transposed),
                    .a_stride = half * kWordBytes,
                    .runs = kOneRun,
                    .words = half,
                    .b = input_pairs + input_runs_[run],
                    .b_stride = int64_t{flat.step()} * inputs,
                    .b_panel = kDotPanel,
                    .sums = scratch};
    in_blocks(kernel_, dots, [&](const Dots& block, int row, int column) {
      write_sums(block.sums, block.sums_stride, block.rows, block.columns,
                 moved(gradient, row * depth + run * columns, column), depth);
    });
  }
}

void BFloat16Convolution::forward_pieces(const float* input, const float* packed, const Convolution::Result& output,
                                         float* scratch, int pieces) const {
  for (int first = 0; first < pieces; first += band()) {
    gather(forward_, input + first * shape_.piece_inputs(), packed,
           moved(output, first * shape_.piece_outputs(), 0), scratch, std::min(band(), pieces - first));
  }
}

void BFloat16Convolution::backward_pieces(const Convolution::Backward& pass, const float* packed,
                                          int pieces) const {
  for (int first = 0; first < pieces; first += band()) {
    const int count = std::min(band(), pieces - first);
    const int64_t input = first * shape_.piece_inputs(), output = first * shape_.piece_outputs();
    float* errors = pass.output_gradient + output;
    mask_and_sum_rows(errors, pass.bounds.open() ? nullptr : pass.output + output,
                      count * shape_.piece_outputs() / shape_.outputs, shape_.outputs, pass.bounds,
                      pass.bias_gradient);
    if (pass.filter_gradient.values) {
      filter_gradient(pass.input + input, errors,
                      {pass.filter_gradient.values, first == 0 ? pass.filter_gradient.write : Write::Add},
                      pass.scratch, count);
    }
    if (pass.input_gradient.values)
      gather(backward_, errors, packed + forward_.packed_size(), moved(pass.input_gradient, input, 0), pass.scratch,
             count);
  }
}

}  // namespace hone
