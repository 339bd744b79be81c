// Half of the time, covers a random rectangle of up to a quarter of the picture with one grey.
#include <cmath>

#include "engine/data/transforms/transform.h"

namespace hone {
namespace {

class Erase : public Transform {
 public:
  explicit Erase(const PictureLayout& layout) : layout_(layout) {}

  void apply(const Sample& sample, Random& random) const override {
    if (random.integer(0, 1) == 0) return;
    const int width = random.integer(layout_.width / 6, layout_.width / 2);
    const int height = random.integer(layout_.height / 6, layout_.height / 2);
    const int left = random.integer(0, layout_.width - width);
    const int top = random.integer(0, layout_.height - height);
    const auto grey = static_cast<float>(random.integer(64, 192));
    for (int row = top; row < top + height; ++row) {
      for (int column = left; column < left + width; ++column) {
        const size_t pixel = (size_t{1} * row * layout_.width + column) * layout_.pixel_step();
        for (int channel = 0; channel < layout_.channels; ++channel)
          sample.input[pixel + channel * layout_.channel_step()] = grey;
      }
    }
  }

 private:
  PictureLayout layout_;
};

std::shared_ptr<const Transform> make_erase(const std::vector<std::string>& chosen, const Dataset& dataset) {
  return std::make_shared<Erase>(picture_to_transform(chosen.front(), dataset));
}

}  // namespace

TransformKind erase_transform() { return {{"erase"}, make_erase}; }

}  // namespace hone
