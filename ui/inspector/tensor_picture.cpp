#include "ui/inspector/tensor_picture.h"

#include <QPainter>
#include <cmath>

#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr int kLongestSide = 96;

/// Where the tiles of a tensor lie among its values.
struct Tiles {
  int count = 1;
  int height = 1;
  int width = 1;
  int64_t tile_stride = 0;
  int64_t pixel_stride = 1;
  bool coloured = false;
};

Tiles tiles_of(const Shape& shape, int size) {
  if (shape.size() == 4 && shape[1] * shape[2] > 1) {
    if (shape[0] == 1) return {shape[3], shape[1], shape[2], 1, shape[3]};
    return {shape[0], shape[1], shape[2], size / shape[0], shape[3], shape[3] == 3};
  }
  const int width = shape.empty() ? 1 : shape.back();
  return {.height = size / width, .width = width};
}

}  // namespace

QImage tensor_image(const Shape& shape, std::span<const float> values) {
  if (values.size() < 2 || std::ssize(values) != elements(shape)) return {};
  const Tiles tiles = tiles_of(shape, static_cast<int>(values.size()));
  // Maps are subsampled to fit; a matrix is cut off, since its neighbouring rows have nothing in common.
  const bool matrix = tiles.tile_stride == 0;
  const int skip = matrix ? 1 : (std::max(tiles.height, tiles.width) + kLongestSide - 1) / kLongestSide;
  const int height = std::min((tiles.height + skip - 1) / skip, matrix ? 32 : kLongestSide);
  const int width = std::min((tiles.width + skip - 1) / skip, kLongestSide);
  const int columns = std::min(tiles.count, width > 8 ? 4 : 8);
  const int count = std::min(tiles.count, 2 * columns);
  const int gap = matrix ? 0 : 1 + width / 32;
  QImage image(columns * (width + gap) - gap, (count + columns - 1) / columns * (height + gap) - gap,
               QImage::Format_ARGB32);
  image.fill(Qt::transparent);
  for (int tile = 0; tile < count; ++tile) {
    const auto at = [&](int pixel, int channel) {
      const int64_t place = int64_t{pixel / width} * skip * tiles.width + pixel % width * skip;
      const float value = values[tile * tiles.tile_stride + place * tiles.pixel_stride + channel];
      return std::isfinite(value) ? value : 0;
    };
    float largest = 1e-30F;
    for (int pixel = 0; pixel < height * width; ++pixel) {
      for (int channel = 0; channel < (tiles.coloured ? 3 : 1); ++channel) {
        largest = std::max(largest, std::abs(at(pixel, channel)));
      }
    }
    for (int pixel = 0; pixel < height * width; ++pixel) {
      const auto level = [&](int channel) { return 0.5F + at(pixel, channel) / largest / 2; };
      const float share = at(pixel, 0) / largest;
      const QColor colour =
          tiles.coloured ? QColor::fromRgbF(level(0), level(1), level(2))
                         : blend(theme().line, share > 0 ? theme().accent : theme().gradient, std::abs(share));
      image.setPixel(tile % columns * (width + gap) + pixel % width,
                     tile / columns * (height + gap) + pixel / width, colour.rgb());
    }
  }
  return image;
}

TensorPicture::TensorPicture(const QString& name) {
  setAccessibleName(name);
  setToolTip(tr("Blue is positive and orange negative. Each tile has its own scale."));
  hide();
}

void TensorPicture::show_image(QImage image) {
  const bool resized = image.size() != image_.size();
  image_ = std::move(image);
  setVisible(!image_.isNull());
  if (resized) updateGeometry();
  update();
}

int TensorPicture::heightForWidth(int width) const {
  return image_.isNull() ? 0 : std::clamp(width * image_.height() / image_.width(), 4 * kGrid, 36 * kGrid);
}

void TensorPicture::paintEvent(QPaintEvent*) {
  const QSize fitted = image_.size().scaled(size(), Qt::KeepAspectRatio);
  QPainter(this).drawImage(QRect({}, fitted.expandedTo({4 * kGrid, 4 * kGrid})), image_);
}

}  // namespace hone::ui
