#include "engine/data/readers/photos/resize.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>

namespace hone {
namespace {

static_assert(std::endian::native == std::endian::little, "a raster's bytes are read as blue, green, red, alpha");

/// The source pixels that make up one of the result's, along one axis.
struct Taps {
  int first = 0;
  std::vector<float> weights;
};

/// Fits the middle `extent` of `size` source pixels to `count`.
std::vector<Taps> find_taps(int size, double extent, int count) {
  const double step = extent / count;
  const double radius = std::max(step, 1.0);
  std::vector<Taps> all(count);
  for (int i = 0; i < count; ++i) {
    const double centre = (size - extent) / 2 + (i + 0.5) * step;
    Taps& taps = all[i];
    taps.first = std::max(0, static_cast<int>(std::lround(centre - radius)));
    taps.weights.resize(std::min<long>(size, std::lround(centre + radius)) - taps.first);
    for (int k = 0; k < std::ssize(taps.weights); ++k) {
      taps.weights[k] = static_cast<float>(std::max(0.0, 1 - std::abs(taps.first + k + 0.5 - centre) / radius));
    }
    Eigen::Map<Eigen::ArrayXf> weights(taps.weights.data(), std::ssize(taps.weights));
    weights /= weights.sum();
  }
  return all;
}

void blend_rows(const Raster& source, const Taps& taps, std::vector<float>& line) {
  std::ranges::fill(line, 0);
  const auto* row = reinterpret_cast<const uint8_t*>(source.pixels) + taps.first * line.size();
  for (const float weight : taps.weights) {
    for (size_t i = 0; i < line.size(); ++i) line[i] += weight * static_cast<float>(row[i]);
    row += line.size();
  }
}

Eigen::Array4f blend_columns(const std::vector<float>& line, const Taps& taps) {
  Eigen::Array4f sum = Eigen::Array4f::Zero();
  for (size_t k = 0; k < taps.weights.size(); ++k) {
    sum += taps.weights[k] * Eigen::Array4f::Map(&line[4 * (taps.first + k)]);
  }
  return sum;
}

/// From blue, green and red to the model's channels. Grey is the luma of ITU-R BT.601.
Eigen::Array4f in_order(const Eigen::Array4f& pixel, Colour colour) {
  if (colour == Colour::Grey)
    return Eigen::Array4f::Constant(0.114F * pixel[0] + 0.587F * pixel[1] + 0.299F * pixel[2]);
  return colour == Colour::Bgr ? pixel : Eigen::Array4f(pixel[2], pixel[1], pixel[0], 0);
}

}  // namespace

Box resize_photo(const Raster& source, const PhotoFormat& format, std::span<uint8_t> pixels) {
  const PictureLayout layout = format.layout;
  const double across = static_cast<double>(layout.width) / source.width;
  const double down = static_cast<double>(layout.height) / source.height;
  const auto taps_along = [&](int size, int wanted) {
    if (format.resize == Resize::Squash) return find_taps(size, size, wanted);
    if (format.resize == Resize::Crop) return find_taps(size, wanted / std::max(across, down), wanted);
    return find_taps(size, size, std::max(1, static_cast<int>(std::lround(size * std::min(across, down)))));
  };
  const std::vector<Taps> columns = taps_along(source.width, layout.width);
  const std::vector<Taps> rows = taps_along(source.height, layout.height);

  const size_t pixel_step = layout.pixel_step();
  const size_t channel_step = layout.channel_step();
  const size_t left = (layout.width - columns.size()) / 2;
  size_t y = (layout.height - rows.size()) / 2;
  const auto share = [](auto part, auto whole) {
    return static_cast<float>(static_cast<double>(part) / static_cast<double>(whole));
  };
  const Box frame =
      format.resize == Resize::Crop
          ? Box::around(0.5F, 0.5F, share(std::max(across, down), across), share(std::max(across, down), down))
          : Box{share(left, layout.width), share(y, layout.height), share(left + columns.size(), layout.width),
                share(y + rows.size(), layout.height)};
  std::ranges::fill(pixels, 0);
  std::vector<float> line(size_t{4} * source.width);
  for (const Taps& row : rows) {
    blend_rows(source, row, line);
    size_t place = (y++ * layout.width + left) * pixel_step;
    for (const Taps& column : columns) {
      const Eigen::Array4i pixel =
          (in_order(blend_columns(line, column), format.colour) + 0.5F).min(255).cast<int>();
      for (int channel = 0; channel < layout.channels; ++channel)
        pixels[place + channel * channel_step] = pixel[channel];
      place += pixel_step;
    }
  }
  return frame;
}

}  // namespace hone
