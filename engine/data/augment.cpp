#include "engine/data/augment.h"

#include <Eigen/Core>
#include <algorithm>

#include "engine/data/warp.h"

namespace hone {
namespace {

Warp draw_warp(const Augmentation& augmentation, const PictureLayout& layout, bool flip, Random& random) {
  constexpr float kSmallestSide = 0.8F;
  constexpr float kLargestAngle = 15 * std::numbers::pi_v<float> / 180;
  const float side = augmentation.crop ? random.uniform(kSmallestSide, 1) : 1;
  const float angle = augmentation.rotate ? random.uniform(-kLargestAngle, kLargestAngle) : 0;
  const Eigen::Vector2f middle = Eigen::Vector2i(layout.width - 1, layout.height - 1).cast<float>() / 2;
  Eigen::Vector2f centre = middle;
  for (float& coordinate : centre) coordinate *= 1 + (1 - side) * random.uniform(-1, 1);
  const Eigen::Vector2f across = (flip ? -side : side) * Eigen::Vector2f(std::cos(angle), std::sin(angle));
  const Eigen::Vector2f down = side * Eigen::Vector2f(-std::sin(angle), std::cos(angle));
  const Eigen::Vector2f origin = centre - middle.x() * across - middle.y() * down;
  return {{origin.x(), origin.y()}, {across.x(), across.y()}, {down.x(), down.y()}};
}

template <int kChannels>
void flip_rows(int width, std::span<float> pixels) {
  using Pixel = std::array<float, kChannels>;
  auto* row = reinterpret_cast<Pixel*>(pixels.data());
  for (size_t count = pixels.size() / kChannels / width; count > 0; --count, row += width)
    std::reverse(row, row + width);
}

/// A pixel's channels are `channel_step` apart, and pixels `kPixelStep`. Grey is the channels' mean, in any order.
template <int kPixelStep>
void change_saturation(float saturation, size_t channel_step, std::span<float> pixels) {
  for (size_t i = 0; i < pixels.size() / 3; ++i) {
    float* pixel = &pixels[i * kPixelStep];
    const float grey = (pixel[0] + pixel[channel_step] + pixel[2 * channel_step]) * ((1 - saturation) / 3);
    for (int channel = 0; channel < 3; ++channel)
      pixel[channel * channel_step] = grey + saturation * pixel[channel * channel_step];
  }
}

void change_colour(const PictureLayout& layout, Random& random, std::span<float> pixels) {
  const auto factor = [&] { return random.uniform(0.8F, 1.2F); };
  const float brightness = factor();
  const float contrast = factor();
  if (layout.channels == 3 && layout.channels_first) change_saturation<1>(factor(), pixels.size() / 3, pixels);
  if (layout.channels == 3 && !layout.channels_first) change_saturation<3>(factor(), 1, pixels);
  Eigen::Map<Eigen::ArrayXf> values(pixels.data(), std::ssize(pixels));
  const float offset = brightness * (1 - contrast) * values.mean();
  values = (brightness * contrast * values + offset).max(0).min(255);
}

void move_pixels(const Augmentation& augmentation, const PictureLayout& layout, Random& random,
                 std::span<float> pixels) {
  const bool flip = augmentation.flip && random.integer(0, 1) == 1;
  if (!augmentation.crop && !augmentation.rotate) {
    if (!flip) return;
    if (layout.pixel_step() == 1) return flip_rows<1>(layout.width, pixels);
    if (layout.pixel_step() == 3) return flip_rows<3>(layout.width, pixels);
  }
  warp_picture(draw_warp(augmentation, layout, flip, random), layout, pixels);
}

}  // namespace

void augment_picture(const Augmentation& augmentation, const PictureLayout& layout, Random random,
                     std::span<float> pixels) {
  move_pixels(augmentation, layout, random, pixels);
  if (augmentation.colour) change_colour(layout, random, pixels);
}

void augment_signal(const Augmentation& augmentation, int features, Random random, std::span<float> values) {
  const int length = static_cast<int>(values.size()) / features;
  Eigen::Map<Eigen::ArrayXXf> moments(values.data(), features, length);
  const int shift = augmentation.shift ? random.integer(-length / 10, length / 10) : 0;
  for (int i = 0; i < length && shift != 0; ++i) {
    // In the order that reads each moment before it is overwritten. The first or last one fills the gap.
    const int moment = shift > 0 ? length - 1 - i : i;
    moments.col(moment) = moments.col(std::clamp(moment - shift, 0, length - 1));
  }
  for (int feature = 0; feature < features && augmentation.noise; ++feature) {
    auto signal = moments.row(feature);
    const float deviation = std::sqrt((signal - signal.mean()).square().mean());
    for (float& value : signal) value += 0.05F * deviation * random.normal();
  }
}

}  // namespace hone
