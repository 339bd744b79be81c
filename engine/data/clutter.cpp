#include "engine/data/clutter.h"

#include <array>
#include <cmath>

#include "engine/model/random.h"

namespace hone {
namespace {

using Shade = std::array<float, 3>;

class Clutter : public Samples {
 public:
  Clutter(Shape shape, const PictureLayout& layout, size_t count, uint64_t seed)
      : shape_(std::move(shape)), layout_(layout), count_(count), seed_(seed) {}

  size_t size() const override { return count_; }
  Shape shape() const override { return shape_; }

  void read(size_t index, std::span<float> pixels) const override {
    Random random = Random(seed_).fork(index);
    // A photo has a few colours, in many shades.
    std::vector<Shade> palette(random.integer(2, 6));
    for (Shade& colour : palette) {
      const float grey = random.uniform(20, 235);
      const float saturation = random.uniform();
      for (float& level : colour) level = grey + saturation * (random.uniform(0, 255) - grey);
    }
    const auto side = static_cast<float>(std::max(layout_.width, layout_.height));
    const int shapes = 1 << random.integer(2, 9);
    paint(4 * side, palette.front(), random, pixels);
    for (int shape = 0; shape < shapes; ++shape) {
      const float radius =
          side * random.uniform(0.1F, 0.45F) / std::sqrt(static_cast<float>(random.integer(1, shape + 1)));
      paint(radius, palette[random.next() % palette.size()], random, pixels);
    }
  }

 private:
  /// An ellipse or a rectangle, turned at random.
  void paint(float radius, const Shade& colour, Random& random, std::span<float> pixels) const {
    const int x = random.integer(0, layout_.width - 1);
    const int y = random.integer(0, layout_.height - 1);
    const float angle = random.uniform(0, 2 * std::numbers::pi_v<float>);
    const float cosine = std::cos(angle) / radius;
    const float sine = std::sin(angle) / radius;
    const float narrowness = random.uniform(1, 3);
    const bool round = random.integer(0, 2) > 0;
    const float brightness = random.uniform(0.6F, 1.3F);
    const float shading = random.uniform(0, 0.4F);
    const float stripes = random.integer(0, 2) == 0 ? random.uniform(0, 0.5F) : 0;
    const float frequency = random.uniform(1, 8);
    const float grain = random.uniform(0, 0.1F);
    const int reach = static_cast<int>(1.5F * radius);
    for (int row = std::max(0, y - reach); row < std::min(layout_.height, y + reach); ++row) {
      for (int column = std::max(0, x - reach); column < std::min(layout_.width, x + reach); ++column) {
        const auto across = static_cast<float>(column - x);
        const auto down = static_cast<float>(row - y);
        const float along = across * cosine + down * sine;
        const float aside = narrowness * (down * cosine - across * sine);
        if ((round ? along * along + aside * aside : std::max(std::abs(along), std::abs(aside))) > 1) continue;
        const float wave = std::abs(frequency * aside - std::round(frequency * aside));
        const float light = brightness + shading * along + stripes * wave + grain * random.uniform(-1, 1);
        const size_t place = (size_t{1} * row * layout_.width + column) * layout_.pixel_step();
        for (int channel = 0; channel < layout_.channels; ++channel)
          pixels[place + channel * layout_.channel_step()] = std::clamp(light * colour.at(channel), 0.0F, 255.0F);
      }
    }
  }

  Shape shape_;
  PictureLayout layout_;
  size_t count_;
  uint64_t seed_;
};

}  // namespace

std::shared_ptr<const Samples> clutter_pictures(Shape shape, const PictureLayout& layout, size_t count,
                                                uint64_t seed) {
  return std::make_shared<Clutter>(std::move(shape), layout, count, seed);
}

}  // namespace hone
