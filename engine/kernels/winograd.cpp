#include "engine/kernels/winograd.h"

#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/winograd_transforms.h"

namespace hone {
namespace {

using winograd::kPlaces;

int padded(int channels) { return static_cast<int>(round_up(channels, kLine)); }

int tiles_in_image(const Window& window) {
  return winograd::tiles_along(window.y) * winograd::tiles_along(window.x);
}

/// One thread's scratch memory.
struct WinogradMemory {
  WinogradMemory(const LayerShape& shape, int band, float* scratch)
      : shape(shape),
        zeros(scratch),
        discard(zeros + padded(std::max(shape.inputs, shape.outputs))),
        inputs(discard + (discard - zeros)),
        outputs(inputs + band * kPlaces * padded(shape.inputs)),
        filter(outputs + band * kPlaces * padded(shape.outputs)) {
    std::fill(zeros, inputs, 0.0F);
  }

  winograd::Tiles input_tiles(const Share& range) const {
    return {shape.window, range, shape.inputs, inputs, zeros, discard};
  }
  winograd::Tiles output_tiles(const Share& range) const {
    return {shape.window, range, shape.outputs, outputs, zeros, discard};
  }

  const LayerShape& shape;
  float* zeros;
  float* discard;
  float* inputs;
  float* outputs;
  float* filter;  ///< Its transformed gradient: a tile for each output.
};

/// At each place, multiplies transformed tiles by a transformed filter of [place, depth, columns].
void mix_tiles(const winograd::Tiles& from, const float* filter, const winograd::Tiles& to) {
  multiply_each({.rows = static_cast<int>(from.range.size()),
                 .columns = to.channels,
                 .depth = from.channels,
                 .a = from.transformed,
                 .a_rows = {kPlaces * padded(from.channels)},
                 .a_depth = {1},
                 .b = filter,
                 .b_depth = {padded(to.channels)},
                 .c = to.transformed,
                 .c_rows = {kPlaces * padded(to.channels)}},
                {kPlaces, padded(from.channels), from.channels * padded(to.channels), padded(to.channels)});
}

}  // namespace

bool Winograd::pays(const LayerShape& shape) {
  // In multiply-adds: transforming one channel of a tile, and fetching one transformed weight.
  constexpr int64_t kTransformCost = 400;
  constexpr int64_t kFetchCost = 6;
  // A larger transformed filter would leave the cache.
  constexpr int64_t kMostPairs = 128 * 128;
  const auto dense = [](const WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const int64_t pairs = int64_t{shape.inputs} * shape.outputs;
  if (!dense(shape.window.y) || !dense(shape.window.x) || pairs > kMostPairs) return false;
  const int64_t tiles = tiles_in_image(shape.window);
  const int64_t cost = (tiles + kFetchCost) * kPlaces * pairs +
                       tiles * kTransformCost * (padded(shape.inputs) + padded(shape.outputs));
  return 5 * cost < 4 * shape.filter_size() * shape.window.output_pixels();
}

int Winograd::band() const { return 32; }

// The filter comes twice: as [place, outputs, inputs] for the backward pass, and then as [place, inputs, outputs].
int64_t Winograd::packed_size() const {
  return kPlaces * (shape_.outputs * padded(shape_.inputs) + shape_.inputs * padded(shape_.outputs));
}

int64_t Winograd::working_size() const {
  const int64_t both = padded(shape_.inputs) + padded(shape_.outputs);
  return (2 + band() * kPlaces) * both + kPlaces * shape_.outputs * padded(shape_.inputs);
}

void Winograd::pack(const float* filter, float* packed, int part, int parts) const {
  const int inputs = shape_.inputs, outputs = shape_.outputs;
  const int64_t plane = outputs * padded(inputs);
  const Share share(outputs, part, parts, kLine);
  for (int64_t output = share.begin; output < share.end; ++output)
    winograd::transform_filter(filter + output * 9 * inputs, inputs, packed + output * padded(inputs), plane);
  for (int place = 0; place < kPlaces; ++place) {
    transpose(packed + place * plane + share.begin * padded(inputs), padded(inputs), static_cast<int>(share.size()),
              inputs, packed + kPlaces * plane + place * inputs * padded(outputs) + share.begin, padded(outputs));
  }
}

void Winograd::forward_pieces(const float* input, const float* packed, const Convolution::Result& output,
                              float* scratch, int pieces) const {
  const WinogradMemory memory(shape_, band(), scratch);
  const int tiles = pieces * tiles_in_image(shape_.window);
  const int bands = (tiles - 1) / band() + 1;
  for (int index = 0; index < bands; ++index) {
    const Share range(tiles, index, bands, 8);
    winograd::transform_inputs(memory.input_tiles(range), input);
    mix_tiles(memory.input_tiles(range), packed + kPlaces * shape_.outputs * padded(shape_.inputs),
              memory.output_tiles(range));
    winograd::restore_outputs(memory.output_tiles(range), output);
  }
}

void Winograd::backward_pieces(const Convolution::Backward& pass, const float* packed, int pieces) const {
  const WinogradMemory memory(shape_, band(), pass.scratch);
  const int inputs = padded(shape_.inputs), outputs = padded(shape_.outputs);
  mask_and_sum_rows(pass.output_gradient, pass.output, int64_t{pieces} * shape_.window.output_pixels(),
                    shape_.outputs, pass.bounds, pass.bias_gradient);
  if (pass.input_gradient.values && pass.input_gradient.write == Write::Replace)
    std::fill_n(pass.input_gradient.values, pieces * shape_.piece_inputs(), 0.0F);
  const int tiles = pieces * tiles_in_image(shape_.window);
  const int bands = (tiles - 1) / band() + 1;
  for (int index = 0; index < bands; ++index) {
    const Share range(tiles, index, bands, 8);
    winograd::transform_output_gradients(memory.output_tiles(range), pass.output_gradient);
    if (pass.filter_gradient.values) {
      winograd::transform_inputs(memory.input_tiles(range), pass.input);
      multiply_each({.rows = shape_.outputs,
                     .columns = shape_.inputs,
                     .depth = static_cast<int>(range.size()),
                     .a = memory.outputs,
                     .a_rows = {1},
                     .a_depth = {kPlaces * outputs},
                     .b = memory.inputs,
                     .b_depth = {kPlaces * inputs},
                     .c = memory.filter,
                     .c_rows = {kPlaces * inputs},
                     .write = index == 0 ? Write::Replace : Write::Add},
                    {kPlaces, outputs, inputs, inputs});
    }
    if (!pass.input_gradient.values) continue;
    mix_tiles(memory.output_tiles(range), packed, memory.input_tiles(range));
    winograd::add_input_gradients(memory.input_tiles(range), pass.input_gradient.values);
  }
  for (int64_t output = 0; pass.filter_gradient.values && output < shape_.outputs; ++output) {
    winograd::restore_filter_gradient(memory.filter + output * kPlaces * inputs, shape_.inputs,
                                      pass.filter_gradient.values + output * 9 * shape_.inputs,
                                      pass.filter_gradient.write == Write::Add);
  }
}

}  // namespace hone
