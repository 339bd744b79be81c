#include "ui/data/sample_picture.h"

#include <QPainter>

#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr int kPlotSide = 144;
constexpr int kMostTraces = 6;

QImage picture(const PictureLayout& layout, std::span<const float> values, bool blue_first) {
  QImage image(layout.width, layout.height, QImage::Format_RGB32);
  const int pixels = layout.width * layout.height;
  auto* out = reinterpret_cast<QRgb*>(image.bits());
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const auto level = [&](int channel) {
      if (layout.channels < 3) channel = 0;
      const float value =
          values[layout.channels_first ? channel * pixels + pixel : pixel * layout.channels + channel];
      return static_cast<int>(std::clamp(value, 0.0F, 255.0F));
    };
    out[pixel] = qRgb(level(blue_first ? 2 : 0), level(1), level(blue_first ? 0 : 2));
  }
  return image;
}

/// A few features are traces over time; a wider matrix, such as a spectrogram, is a heat map.
QImage plot(Shape shape, std::span<const float> values) {
  std::erase(shape, 1);
  const int features = shape.size() > 1 ? static_cast<int>(values.size()) / shape.front() : 1;
  const int length = static_cast<int>(values.size()) / features;
  const auto [low, high] = std::ranges::minmax(values);
  const auto share = [&, low = low, high = high](int moment, int feature) {
    return high > low ? (values[moment * features + feature] - low) / (high - low) : 0.5;
  };
  QImage image(kPlotSide, kPlotSide, QImage::Format_ARGB32_Premultiplied);
  if (features > kMostTraces) {
    for (int y = 0; y < kPlotSide; ++y) {
      for (int x = 0; x < kPlotSide; ++x) {
        image.setPixelColor(x, y, ramp(share(y * length / kPlotSide, x * features / kPlotSide)));
      }
    }
    return image;
  }
  image.fill(QColor(128, 128, 128, 24));
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  for (int feature = 0; feature < features; ++feature) {
    QPolygonF trace;
    for (int moment = 0; moment < length; moment += 1 + length / 1024) {
      trace << QPointF(kPlotSide * (moment + 0.5) / length, kPlotSide * (0.9 - 0.8 * share(moment, feature)));
    }
    painter.setPen(QPen(run_colour(feature + 1), length > kPlotSide ? 1 : 2));
    painter.drawPolyline(trace);
  }
  return image;
}

/// Tints each pixel that has a class above 0 with that class's colour.
void draw_mask(const Samples& masks, int index, QImage& photo) {
  const Shape shape = masks.shape();
  std::vector<float> classes(elements(shape));
  masks.read(index, classes);
  QImage tints(shape[1], shape[0], QImage::Format_ARGB32);
  std::ranges::transform(classes, reinterpret_cast<QRgb*>(tints.bits()), [](float number) {
    return number > 0 ? run_colour(static_cast<int>(number)).rgb() : QRgb{0};
  });
  QPainter painter(&photo);
  painter.setOpacity(0.5);
  painter.drawImage(photo.rect(), tints);
}

}  // namespace

QImage sample_image(const Examples& examples, int index, bool blue_first, const std::optional<Random>& random) {
  const Shape shape = examples.dataset->inputs->shape();
  std::vector<float> values(elements(shape));
  examples.read_plain(index, random, values);
  if (examples.picture.height == 0) normalize(examples.normalization, values);
  QImage image = examples.picture.height > 0 ? picture(examples.picture, values, blue_first) : plot(shape, values);
  if (examples.dataset->mask_classes > 0) draw_mask(*examples.dataset->targets, index, image);
  return image;
}

}  // namespace hone::ui
