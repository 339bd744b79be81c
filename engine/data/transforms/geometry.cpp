// Flips, crops and turns. Together they are one resampling of the picture, and move its masks and boxes.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <numbers>

#include "engine/data/boxes.h"
#include "engine/data/transforms/transform.h"
#include "engine/data/transforms/warp.h"

namespace hone {
namespace {

struct Motions {
  bool flip = false;    ///< Left to right, half of the time.
  bool crop = false;    ///< A part of at least 64% of the area, enlarged.
  bool rotate = false;  ///< Up to 15 degrees.
  bool zoom = false;    ///< In place of a crop: at least 35% of the area, with sides in a ratio of up to 4 to 3.
  bool turn = false;    ///< By any number of quarter turns, or of half turns unless the picture is square.
};

Warp draw_warp(const Motions& motions, const PictureLayout& layout, bool flip, Random& random) {
  constexpr float kSmallestSide = 0.8F;
  constexpr float kLargestAngle = 15 * std::numbers::pi_v<float> / 180;
  Eigen::Array2f sides = Eigen::Array2f::Constant(motions.crop ? random.uniform(kSmallestSide, 1) : 1);
  float angle = motions.rotate ? random.uniform(-kLargestAngle, kLargestAngle) : 0;
  if (motions.zoom) {
    constexpr float kSmallestArea = 0.35F;
    const float area = random.uniform(kSmallestArea, 1);
    const float ratio = std::pow(4.0F / 3, random.uniform(-1, 1));
    sides = Eigen::Array2f(area * ratio, area / ratio).sqrt().min(1);
  }
  const Eigen::Vector2f middle = Eigen::Vector2i(layout.width - 1, layout.height - 1).cast<float>() / 2;
  Eigen::Vector2f centre = middle;
  for (int axis = 0; axis < 2; ++axis) centre[axis] *= 1 + (1 - sides[axis]) * random.uniform(-1, 1);
  if (motions.turn) {
    const int quarters = layout.width == layout.height ? random.integer(0, 3) : 2 * random.integer(0, 1);
    angle += static_cast<float>(quarters) * std::numbers::pi_v<float> / 2;
  }
  const Eigen::Vector2f across = (flip ? -sides : sides) * Eigen::Array2f(std::cos(angle), std::sin(angle));
  const Eigen::Vector2f down = sides * Eigen::Array2f(-std::sin(angle), std::cos(angle));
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

/// Classes cannot be blended, so each pixel takes the nearest one.
void warp_mask(const Warp& warp, const PictureLayout& layout, const MaskView& mask) {
  thread_local std::vector<float> before;
  before.assign(mask.classes.begin(), mask.classes.end());
  const float wide = static_cast<float>(layout.width) / static_cast<float>(mask.width);
  const float high = static_cast<float>(layout.height) / static_cast<float>(mask.height);
  for (int row = 0; row < mask.height; ++row) {
    for (int column = 0; column < mask.width; ++column) {
      // The pixel's centre, in the picture's coordinates.
      const float x = (static_cast<float>(column) + 0.5F) * wide - 0.5F;
      const float y = (static_cast<float>(row) + 0.5F) * high - 0.5F;
      const auto from_column =
          static_cast<int>((warp.origin.x + x * warp.across.x + y * warp.down.x + 0.5F) / wide);
      const auto from_row = static_cast<int>((warp.origin.y + x * warp.across.y + y * warp.down.y + 0.5F) / high);
      mask.classes[size_t{1} * row * mask.width + column] =
          before[size_t{1} * std::clamp(from_row, 0, mask.height - 1) * mask.width +
                 std::clamp(from_column, 0, mask.width - 1)];
    }
  }
}

/// Each becomes the upright box around its four corners.
void warp_boxes(const Warp& warp, const PictureLayout& layout, std::vector<Box>& boxes) {
  const Eigen::Array2f size = Eigen::Array2i(layout.width, layout.height).cast<float>();
  const float determinant = warp.across.x * warp.down.y - warp.down.x * warp.across.y;
  const Eigen::Matrix2f back =
      Eigen::Matrix2f{{warp.down.y, -warp.down.x}, {-warp.across.y, warp.across.x}} / determinant;
  for (Box& box : boxes) {
    Eigen::Array<float, 2, 4> corners{{box.left, box.right, box.left, box.right},
                                      {box.top, box.top, box.bottom, box.bottom}};
    // A warp counts from the centre of the first pixel.
    corners = (corners.colwise() * size).colwise() - Eigen::Array2f(warp.origin.x + 0.5F, warp.origin.y + 0.5F);
    corners = ((back * corners.matrix()).array() + 0.5F).colwise() / size;
    box = box.with_edges(corners.row(0).minCoeff(), corners.row(1).minCoeff(), corners.row(0).maxCoeff(),
                         corners.row(1).maxCoeff());
  }
  crop_boxes(boxes, {});
}

class Geometry : public Transform {
 public:
  Geometry(const Motions& motions, const PictureLayout& layout) : motions_(motions), layout_(layout) {}

  void apply(const Sample& sample, Random& random) const override {
    const bool flip = motions_.flip && random.integer(0, 1) == 1;
    const bool only_flips = !motions_.crop && !motions_.rotate && !motions_.zoom && !motions_.turn;
    if (only_flips && !flip) return;
    if (only_flips && (layout_.pixel_step() == 1 || layout_.pixel_step() == 3)) {
      (layout_.pixel_step() == 1 ? flip_rows<1> : flip_rows<3>)(layout_.width, sample.input);
      for (const MaskView& mask : sample.masks) flip_rows<1>(mask.width, mask.classes);
      if (sample.boxes)
        warp_boxes({{static_cast<float>(layout_.width - 1), 0}, {-1, 0}, {0, 1}}, layout_, sample.boxes->list);
      return;
    }
    const Warp warp = draw_warp(motions_, layout_, flip, random);
    warp_picture(warp, layout_, sample.input);
    for (const MaskView& mask : sample.masks) warp_mask(warp, layout_, mask);
    if (sample.boxes) warp_boxes(warp, layout_, sample.boxes->list);
  }

 private:
  Motions motions_;
  PictureLayout layout_;
};

std::shared_ptr<const Transform> make_geometry(const std::vector<std::string>& chosen, const Dataset& dataset) {
  const auto has = [&](const char* name) { return std::ranges::count(chosen, name) > 0; };
  return std::make_shared<Geometry>(Motions{has("flip"), has("crop"), has("rotate"), has("zoom"), has("turn")},
                                    picture_to_transform(chosen.front(), dataset));
}

}  // namespace

TransformKind geometry_transform() { return {{"flip", "crop", "rotate", "zoom", "turn"}, make_geometry, true}; }

}  // namespace hone
