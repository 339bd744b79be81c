// Changes brightness, contrast and saturation, each by up to 20%.
#include <Eigen/Core>

#include "engine/data/transforms/transform.h"

namespace hone {
namespace {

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

class ColourJitter : public Transform {
 public:
  explicit ColourJitter(const PictureLayout& layout) : layout_(layout) {}
  void apply(const Sample& sample, Random& random) const override { change_colour(layout_, random, sample.input); }

 private:
  PictureLayout layout_;
};

std::shared_ptr<const Transform> make_jitter(const std::vector<std::string>& chosen, const Dataset& dataset) {
  return std::make_shared<ColourJitter>(picture_to_transform(chosen.front(), dataset));
}

}  // namespace

TransformKind colour_transform() { return {{"colour"}, make_jitter}; }

}  // namespace hone
