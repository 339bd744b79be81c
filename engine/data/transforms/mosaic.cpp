// For photos with boxes: shows a photo larger or smaller, or parts of four photos side by side.
#include <cmath>

#include "engine/data/boxes.h"
#include "engine/data/transforms/transform.h"
#include "engine/data/transforms/warp.h"

namespace hone {
namespace {

class Mosaic : public Transform {
 public:
  Mosaic(bool scales, bool tiles, const PictureLayout& layout) : scales_(scales), tiles_(tiles), layout_(layout) {}

  void apply(const Sample& sample, Random& random) const override {
    constexpr float kGrey = 114;
    thread_local std::vector<float> part;
    part.assign(sample.input.begin(), sample.input.end());
    std::ranges::fill(sample.input, kGrey);
    Boxes own = sample.boxes ? std::exchange(*sample.boxes, {}) : Boxes();
    const std::vector<Box> windows = draw_windows(random);
    for (size_t index = 0; index < windows.size(); ++index) {
      if (index > 0) own = sample.another(random, part);
      const Box place = draw_place(windows[index], random);
      paste(part, place, place.clipped(windows[index]), sample.input);
      for (Box& box : own.list) box = box.within(place);
      crop_boxes(own.list, windows[index]);
      if (sample.boxes) std::ranges::copy(own.list, std::back_inserter(sample.boxes->list));
    }
  }

 private:
  /// Half of the pictures stay whole, as those in the field are.
  std::vector<Box> draw_windows(Random& random) const {
    if (!tiles_ || random.integer(0, 1) == 0) return {Box()};
    const float x = random.uniform(0.25F, 0.75F);
    const float y = random.uniform(0.25F, 0.75F);
    std::vector<Box> windows{{0, 0, x, y}, {x, 0, 1, y}, {0, y, x, 1}, {x, y, 1, 1}};
    random.shuffle(windows);
    return windows;
  }

  /// Where a photo comes to lie: over all of the window if it is large enough, and else inside it.
  Box draw_place(const Box& window, Random& random) const {
    const float size = scales_ ? std::pow(1.45F, random.uniform(-1, 1)) : 1;
    const float stretch = scales_ ? std::pow(1.15F, random.uniform(-1, 1)) : 1;
    const float left = window.left + random.uniform() * (window.width() - size * stretch);
    const float top = window.top + random.uniform() * (window.height() - size / stretch);
    return {left, top, left + size * stretch, top + size / stretch};
  }

  void paste(std::span<float> photo, const Box& place, const Box& shown, std::span<float> picture) const {
    const Box whole{0, 0, static_cast<float>(layout_.width), static_cast<float>(layout_.height)};
    const Box target = place.within(whole);
    const Warp::Point origin{(0.5F - target.left) / place.width() - 0.5F,
                             (0.5F - target.top) / place.height() - 0.5F};
    warp_picture({origin, {1 / place.width(), 0}, {0, 1 / place.height()}}, layout_, photo);
    const Box pixels = shown.within(whole);
    const auto step = static_cast<int64_t>(layout_.pixel_step());
    const int64_t length = std::max<int64_t>(0, std::lround(pixels.right) - std::lround(pixels.left)) * step;
    for (int plane = 0; plane < (layout_.channels_first ? layout_.channels : 1); ++plane) {
      for (int64_t row = std::lround(pixels.top); row < std::lround(pixels.bottom); ++row) {
        const size_t first =
            plane * layout_.channel_step() + (row * layout_.width + std::lround(pixels.left)) * step;
        std::copy_n(photo.data() + first, length, picture.data() + first);
      }
    }
  }

  bool scales_;
  bool tiles_;
  PictureLayout layout_;
};

std::shared_ptr<const Transform> make_mosaic(const std::vector<std::string>& chosen, const Dataset& dataset) {
  return std::make_shared<Mosaic>(chosen.front() == "scale", chosen.back() == "mosaic",
                                  picture_to_transform(chosen.front(), dataset));
}

}  // namespace

TransformKind mosaic_transform() {
  return {.names = {"scale", "mosaic"}, .make = make_mosaic, .moves_pixels = true, .needs_boxes = true};
}

}  // namespace hone
