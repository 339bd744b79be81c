#include "engine/kernels/convolution.h"

#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/kernels/product.h"

namespace hone {
namespace {

Offsets table(const std::vector<int>& offsets) { return {.table = offsets.data()}; }

Product into(const Convolution::Result& result, int column) {
  return {.c = result.values + column,
          .accumulate = result.accumulate,
          .bias = result.bias ? result.bias + column : nullptr,
          .bounds = result.bounds};
}

}  // namespace

Convolution::Convolution(const Window& window, int input_channels, int output_channels, int groups)
    : window_(window), inputs_(input_channels), outputs_(output_channels), groups_(groups) {}

bool Convolution::narrow() const {
  return group_inputs() < 2 * kLine && group_inputs() < group_outputs() && window_.output_pixels() >= 8 * kLine - 8;
}

std::vector<Convolution::Tables> Convolution::expand(std::vector<Region> regions, int channels, int tap_stride,
                                                     int channel_stride) {
  std::vector<Tables> result;
  for (Region& region : regions) {
    Tables& tables = result.emplace_back();
    for (size_t tap = 0; tap < region.taps.size(); ++tap) {
      for (int channel = 0; channel < channels; ++channel) {
        tables.image.push_back(region.shifts[tap] + channel);
        tables.filter.push_back(region.taps[tap] * tap_stride + channel * channel_stride);
      }
    }
    tables.region = std::move(region);
  }
  return result;
}

void Convolution::prepare(int most_samples, bool forward, bool input_gradient, bool filter_gradient) {
  if (window_.pointwise()) return;
  const Pixels pixels{inputs_, outputs_, most_samples};
  const int channels = group_inputs();
  const int width = panel_width(group_outputs());
  if (forward) forward_ = expand(forward_regions(window_, pixels), channels, channels * width, width);
  if (input_gradient) backward_ = expand(backward_regions(window_, pixels), group_outputs(), channels, depth());
  if (filter_gradient && narrow()) {
    transposed_ = expand(forward_regions(window_, pixels), channels, channels * group_outputs(), group_outputs());
  } else if (filter_gradient) {
    taps_ = tap_regions(window_, pixels);
  }
}

int64_t Convolution::packed_size() const { return groups_ * hone::packed_size(group_outputs(), depth()); }

void Convolution::pack(const float* filter, float* packed, int part, int parts) const {
  for (int64_t group = 0; group < groups_; ++group) {
    pack_panels(filter + group * group_outputs() * depth(), group_outputs(), depth(),
                packed + group * packed_size() / groups_, part, parts);
  }
}

void Convolution::forward(const float* input, const float* packed, const Result& output, Load load) const {
  const int width = panel_width(group_outputs());
  for (int group = 0; group < groups_; ++group) {
    Product product = into(output, group * group_outputs());
    product.columns = group_outputs();
    product.a = input + group * group_inputs();
    product.b = packed + group * packed_size() / groups_;
    product.b_panel = int64_t{width} * depth();
    if (window_.pointwise()) {
      product.rows = load.samples * window_.output_pixels();
      product.depth = depth();
      product.a_rows = {inputs_};
      product.a_depth = {1};
      product.b_depth = {width};
      product.c_rows = {outputs_};
      multiply(product, load.threads);
    }
    for (const Tables& tables : forward_) multiply(gathering(product, tables, load.samples), load.threads);
  }
}

void Convolution::input_gradient(const float* output_gradient, const float* filter, const Result& gradient,
                                 Load load) const {
  for (int group = 0; group < groups_; ++group) {
    Product product = into(gradient, group * group_inputs());
    product.columns = group_inputs();
    product.a = output_gradient + group * group_outputs();
    product.b = filter + int64_t{group} * group_outputs() * depth();
    if (window_.pointwise()) {
      product.rows = load.samples * window_.input_pixels();
      product.depth = group_outputs();
      product.a_rows = {outputs_};
      product.a_depth = {1};
      product.b_depth = {depth()};
      product.c_rows = {inputs_};
      multiply(product, load.threads);
    }
    for (const Tables& tables : backward_) multiply(gathering(product, tables, load.samples), load.threads);
  }
}

Product Convolution::gathering(Product product, const Tables& tables, int samples) {
  product.rows = samples * tables.region.pixels;
  product.depth = static_cast<int>(tables.image.size());
  product.a_rows = table(tables.region.sources);
  product.a_depth = table(tables.image);
  product.b_depth = table(tables.filter);
  product.c_rows = table(tables.region.targets);
  return product;
}

void Convolution::filter_gradient(const float* input, const float* output_gradient, const Result& gradient,
                                  float* scratch, Load load) const {
  const int64_t size = int64_t{group_outputs()} * depth();
  for (int group = 0; group < groups_; ++group) {
    const float* image = input + group * group_inputs();
    const float* errors = output_gradient + group * group_outputs();
    float* result = gradient.values + group * size;
    if (narrow()) {
      if (!gradient.accumulate) std::fill_n(result, size, 0.0F);
      transposed_filter_gradient(image, errors, result, scratch, load);
      continue;
    }
    Product product{.rows = group_outputs(),
                    .columns = group_inputs(),
                    .depth = load.samples * window_.output_pixels(),
                    .a = errors,
                    .a_rows = {1},
                    .a_depth = {outputs_},
                    .b = image,
                    .b_depth = {inputs_},
                    .c = result,
                    .c_rows = {depth()},
                    .accumulate = gradient.accumulate};
    if (window_.pointwise()) multiply(product, load.threads);
    for (const Region& region : taps_) {
      product.depth = load.samples * region.pixels;
      product.a_depth = table(region.targets);
      product.b_depth = table(region.sources);
      product.c = result + region.taps.front() * group_inputs();
      multiply(product, load.threads);
    }
  }
}

void Convolution::transposed_filter_gradient(const float* input, const float* output_gradient, float* gradient,
                                             float* scratch, Load load) const {
  const int columns = group_outputs();
  std::fill_n(scratch, scratch_size(), 0.0F);
  Product product{.rows = depth(),
                  .columns = columns,
                  .depth = load.samples * window_.output_pixels(),
                  .a = input,
                  .a_rows = {1},
                  .a_depth = {inputs_},
                  .b = output_gradient,
                  .b_depth = {outputs_},
                  .c = scratch,
                  .c_rows = {columns},
                  .accumulate = true};
  if (window_.pointwise()) multiply(product, load.threads);
  for (const Tables& tables : transposed_) {
    product.rows = static_cast<int>(tables.image.size());
    product.depth = load.samples * tables.region.pixels;
    product.a_rows = table(tables.image);
    product.a_depth = table(tables.region.sources);
    product.b_depth = table(tables.region.targets);
    product.c_rows = table(tables.filter);
    multiply(product, load.threads);
  }
  const int rows = depth();
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) gradient[column * rows + row] += scratch[row * columns + column];
  }
}

}  // namespace hone
