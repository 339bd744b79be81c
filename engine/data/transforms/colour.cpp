// Changes brightness, contrast and saturation, each by up to 20%.
#include <algorithm>
#include <numeric>

#include "engine/data/transforms/transform.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/data/transforms/colour.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The compiler vectorizes these for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

float mean_of(std::span<const float> values) {
  constexpr size_t kSums = 64;
  float sums[kSums]{};
  size_t first = 0;
  for (; first + kSums <= values.size(); first += kSums) {
    for (size_t i = 0; i < kSums; ++i) sums[i] += values[first + i];
  }
  const double sum = std::accumulate(values.data() + first, values.data() + values.size(),
                                     std::accumulate(sums, sums + kSums, 0.0));
  return static_cast<float>(sum / static_cast<double>(values.size()));
}

/// Each value becomes `own` times itself, plus `shared` times the sum of its pixel's channels, plus `offset`. Those
/// channels are `channel_step` apart, and pixels `kPixelStep`.
template <int kChannels, int kPixelStep>
void mix(float own, float shared, float offset, size_t channel_step, std::span<float> pixels) {
  for (size_t i = 0; i < pixels.size() / kChannels; ++i) {
    float* pixel = &pixels[i * kPixelStep];
    float sum = 0;
    for (int channel = 0; channel < kChannels; ++channel) sum += pixel[channel * channel_step];
    for (int channel = 0; channel < kChannels; ++channel) {
      const float value = own * pixel[channel * channel_step] + (shared * sum + offset);
      const float above = value > 0 ? value : 0;
      pixel[channel * channel_step] = above < 255 ? above : 255;
    }
  }
}

}  // namespace

/// Grey is the mean of a pixel's channels, in any order. So saturation leaves the picture's mean as it is.
void change_colour(const PictureLayout& layout, float brightness, float contrast, float saturation,
                   std::span<float> pixels) {
  const float offset = brightness * (1 - contrast) * mean_of(pixels);
  const float own = brightness * contrast * saturation, shared = brightness * contrast * (1 - saturation) / 3;
  if (layout.channels != 3) return mix<1, 1>(own, 0, offset, 0, pixels);
  if (layout.channels_first) return mix<3, 1>(own, shared, offset, pixels.size() / 3, pixels);
  mix<3, 3>(own, shared, offset, 1, pixels);
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {
namespace {

HWY_EXPORT(change_colour);

class ColourJitter : public Transform {
 public:
  explicit ColourJitter(const PictureLayout& layout) : layout_(layout) {}
  void apply(const Sample& sample, Random& random) const override {
    const auto factor = [&] { return random.uniform(0.8F, 1.2F); };
    const float brightness = factor();
    const float contrast = factor();
    const float saturation = layout_.channels == 3 ? factor() : 1;
    HWY_DYNAMIC_DISPATCH(change_colour)(layout_, brightness, contrast, saturation, sample.input);
  }

 private:
  PictureLayout layout_;
};

std::shared_ptr<const Transform> make_jitter(const std::vector<std::string>& chosen, const Dataset& dataset) {
  return std::make_shared<ColourJitter>(picture_to_transform(chosen.front(), dataset));
}

}  // namespace

TransformKind colour_transform() { return {{"colour"}, make_jitter}; }

}  // namespace hone
#endif
