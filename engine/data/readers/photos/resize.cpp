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

/// The taps of all columns, each padded with zeros to one length. A loop of fixed length is never mispredicted.
struct Columns {
  explicit Columns(const std::vector<Taps>& all) {
    for (const Taps& taps : all) length = std::max(length, taps.weights.size());
    for (const Taps& taps : all) {
      firsts.push_back(taps.first);
      weights.insert(weights.end(), taps.weights.begin(), taps.weights.end());
      weights.resize(firsts.size() * length);
    }
  }

  size_t length = 0;
  std::vector<size_t> firsts;
  std::vector<float> weights;
};

// Runs store a hash of each photo's pixels, so these must be the same on every x86 processor. That rules out
// Highway's targets, which fuse multiplying and adding. Clang builds the sanitizers, which start after a clone is
// chosen.
#if defined(__x86_64__) && !defined(__clang__)
#define HONE_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define HONE_WIDE
#endif

HONE_WIDE void blend_rows(const Raster& source, const Taps& taps, float* __restrict line) {
  const size_t size = size_t{4} * source.width;
  std::fill_n(line, size, 0.0F);
  const auto* row = reinterpret_cast<const uint8_t*>(source.pixels) + taps.first * size;
  for (const float weight : taps.weights) {
    for (size_t i = 0; i < size; ++i) line[i] += weight * static_cast<float>(row[i]);
    row += size;
  }
}

void blend_columns(const float* line, const Columns& columns, float* to) {
  const size_t length = columns.length;
  const float* weights = columns.weights.data();
  for (const size_t first : columns.firsts) {
    Eigen::Array4f sum = Eigen::Array4f::Zero();
    for (size_t k = 0; k < length; ++k) sum += weights[k] * Eigen::Array4f::Map(line + 4 * (first + k));
    Eigen::Array4f::Map(to) = sum;
    to += 4, weights += length;
  }
}

/// Grey is the luma of ITU-R BT.601.
void make_grey(std::span<float> row) {
  for (size_t i = 0; i < row.size(); i += 4)
    std::fill_n(&row[i], 3, 0.114F * row[i] + 0.587F * row[i + 1] + 0.299F * row[i + 2]);
}

HONE_WIDE void round_to_bytes(std::span<const float> values, uint8_t* __restrict bytes) {
  for (size_t i = 0; i < values.size(); ++i) {
    // No value is negative, so cutting off the fraction rounds.
    const float raised = values[i] + 0.5F;
    bytes[i] = std::min(static_cast<int>(raised), 255);
  }
}

#undef HONE_WIDE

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
  const Columns padded(columns);
  std::vector<float> line(4 * (source.width + padded.length)), blended(4 * columns.size());
  std::vector<uint8_t> bytes(blended.size());
  for (const Taps& row : rows) {
    blend_rows(source, row, line.data());
    blend_columns(line.data(), padded, blended.data());
    if (format.colour == Colour::Grey) make_grey(blended);
    round_to_bytes(blended, bytes.data());
    for (int channel = 0; channel < layout.channels; ++channel) {
      const uint8_t* from = &bytes[format.colour == Colour::Rgb ? 2 - channel : channel];
      uint8_t* to = &pixels[(y * layout.width + left) * pixel_step + channel * channel_step];
      for (size_t x = 0, count = columns.size(); x < count; ++x) to[x * pixel_step] = from[4 * x];
    }
    ++y;
  }
  return frame;
}

}  // namespace hone
