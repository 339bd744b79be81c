#include "engine/kernels/convolution.h"

#include <algorithm>

#include "engine/kernels/buffer.h"
#include "engine/kernels/product.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"

namespace hone {
namespace {

Offsets table(const std::vector<int>& offsets) { return {.table = offsets.data()}; }

Product into(const Convolution::Result& result, int column) {
  return {.c = result.values + column,
          .write = result.write,
          .bias = result.bias ? result.bias + column : nullptr,
          .bounds = result.bounds};
}

}  // namespace

Convolution::Convolution(const Window& window, int input_channels, int output_channels, int groups)
    : window_(window), inputs_(input_channels), outputs_(output_channels), groups_(groups) {}

bool Convolution::narrow() const {
  return group_inputs() < 2 * kLine && group_inputs() < group_outputs() && window_.output_pixels() >= 8 * kLine - 8;
}

bool Convolution::may_pair() const {
  return outputs_ <= kLine / 2 && groups_ == 1 && narrow() && window_.x.taps > 1 && window_.x.dilation == 1;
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
  std::vector<Region> regions = forward_regions(window_, pixels);
  const auto inner =
      std::ranges::find(regions, window_.taps(), [](const Region& one) { return std::ssize(one.taps); });
  if (inner != regions.end() && may_pair() && can_pair(outputs_)) {
    paired_ = pair_up(std::move(*inner), window_, inputs_, outputs_);
    regions.erase(inner);
  }
  if (forward) forward_ = expand(regions, channels, channels * width, width);
  if (input_gradient) backward_ = expand(backward_regions(window_, pixels), group_outputs(), channels, depth());
  if (filter_gradient && narrow()) {
    transposed_ = expand(regions, channels, channels * group_outputs(), group_outputs());
  } else if (filter_gradient) {
    taps_ = tap_regions(window_, pixels);
  }
}

int64_t Convolution::packed_size() const { return panels_size() + (may_pair() ? kLine * depth() : 0); }

void Convolution::pack(const float* filter, float* packed, int part, int parts) const {
  for (int64_t group = 0; group < groups_; ++group) {
    pack_panels(filter + group * group_outputs() * depth(), group_outputs(), depth(),
                packed + group * panels_size() / groups_, part, parts);
  }
  if (may_pair() && part == 0) pack_pairs(window_, inputs_, outputs_, filter, packed + panels_size());
}

void Convolution::forward(const float* input, const float* packed, const Result& output, Load load) const {
  const int width = panel_width(group_outputs());
  for (int group = 0; group < groups_; ++group) {
    Product product = into(output, group * group_outputs());
    product.columns = group_outputs();
    product.a = input + group * group_inputs();
    product.b = packed + group * panels_size() / groups_;
    product.b_panel = int64_t{width} * depth();
    if (window_.pointwise()) {
      product.rows = load.pieces(window_);
      product.depth = depth();
      product.a_rows = {inputs_};
      product.a_depth = {1};
      product.b_depth = {width};
      product.c_rows = {outputs_};
      multiply(product, load.threads);
    }
    for (const Tables& tables : forward_) multiply(gathering(product, tables, load.samples), load.threads);
    if (!paired_) continue;
    product.rows = load.samples * paired_->region.pixels;
    product.b = packed + panels_size();
    multiply_pairs(*paired_, product, load.threads);
  }
}

void Convolution::input_gradient(const float* output_gradient, const float* filter, const Result& gradient,
                                 Load load) const {
  gather_errors(output_gradient, filter, gradient, {load.pieces(window_), load.threads});
}

void Convolution::gather_errors(const float* output_gradient, const float* filter, const Result& gradient,
                                Load load) const {
  for (int group = 0; group < groups_; ++group) {
    Product product = into(gradient, group * group_inputs());
    product.columns = group_inputs();
    product.a = output_gradient + group * group_outputs();
    product.b = filter + int64_t{group} * group_outputs() * depth();
    if (window_.pointwise()) {
      product.rows = load.samples;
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

void Convolution::backward(const Backward& pass, Load load) const {
  const bool transposed = pass.filter_gradient.values && narrow();
  if (transposed) std::fill_n(pass.scratch, scratch_size(), 0.0F);
  const int piece_inputs = inputs_ * (window_.pointwise() ? 1 : window_.input_pixels());
  const int piece_pixels = window_.pointwise() ? 1 : window_.output_pixels();
  // The passes take turns on a band that stays in cache. Each band reads the filter again, so none is smaller.
  const int64_t floats = load.pieces(window_) * (piece_inputs + int64_t{piece_pixels} * outputs_);
  const int64_t room = load.threads * std::max(kBandFloats, 4 * int64_t{outputs_} * depth());
  const int bands = window_.pointwise() ? static_cast<int>(std::max<int64_t>(1, floats / room)) : 1;
  for (int band = 0; band < bands; ++band) {
    const Share share(load.pieces(window_), band, bands, 24);
    const Load part{static_cast<int>(share.size()), load.threads};
    const int64_t input = share.begin * piece_inputs;
    const int64_t output = share.begin * piece_pixels * outputs_;
    float* errors = pass.output_gradient + output;
    mask_and_sum_rows(errors, pass.bounds.open() ? nullptr : pass.output + output, share.size() * piece_pixels,
                      outputs_, pass.bounds, pass.bias_gradient);
    if (transposed) {
      transposed_filter_gradient(pass.input + input, errors, pass.scratch, part);
    } else if (pass.filter_gradient.values) {
      const Result gradient{pass.filter_gradient.values, band == 0 ? pass.filter_gradient.write : Write::Add};
      filter_gradient(pass.input + input, errors, gradient, part);
    }
    if (!pass.input_gradient.values) continue;
    Result gradient = pass.input_gradient;
    gradient.values += input;
    gather_errors(errors, pass.filter, gradient, part);
  }
  if (!transposed) return;
  const int64_t rows = depth();
  const bool add = pass.filter_gradient.write == Write::Add;
  for (int column = 0; column < outputs_; ++column) {
    const float* from = pass.scratch + column / group_outputs() * rows * group_outputs() + column % group_outputs();
    float* to = pass.filter_gradient.values + column * rows;
    for (int64_t row = 0; row < rows; ++row) to[row] = from[row * group_outputs()] + (add ? to[row] : 0);
  }
}

void Convolution::filter_gradient(const float* input, const float* output_gradient, const Result& gradient,
                                  Load load) const {
  for (int group = 0; group < groups_; ++group) {
    float* result = gradient.values + int64_t{group} * group_outputs() * depth();
    Product product{.rows = group_outputs(),
                    .columns = group_inputs(),
                    .depth = load.samples,
                    .a = output_gradient + group * group_outputs(),
                    .a_rows = {1},
                    .a_depth = {outputs_},
                    .b = input + group * group_inputs(),
                    .b_depth = {inputs_},
                    .c = result,
                    .c_rows = {depth()},
                    .write = gradient.write};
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
                                             Load load) const {
  if (paired_)
    correlate_pairs(*paired_, input, output_gradient, load.samples * paired_->region.pixels, gradient,
                    load.threads);
  for (int group = 0; group < groups_; ++group) {
    Product product{.rows = depth(),
                    .columns = group_outputs(),
                    .depth = load.samples,
                    .a = input + group * group_inputs(),
                    .a_rows = {1},
                    .a_depth = {inputs_},
                    .b = output_gradient + group * group_outputs(),
                    .b_depth = {outputs_},
                    .c = gradient + int64_t{group} * group_outputs() * depth(),
                    .c_rows = {group_outputs()},
                    .write = Write::Add};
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
  }
}

}  // namespace hone
