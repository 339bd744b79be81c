#include "ui/data/sample_picture.h"

#include <QLabel>
#include <QPainter>
#include <algorithm>

#include "engine/data/sound/sounds.h"
#include "engine/jobs/pictures.h"
#include "ui/data/box_painter.h"
#include "ui/sound/spectrogram.h"
#include "ui/style/theme.h"

namespace hone::ui {
namespace {

constexpr int kPlotSide = 144;
constexpr int kMostTraces = 6;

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

}  // namespace

QImage plain_image(const Examples& examples, int index, const std::optional<Random>& random) {
  const Dataset& dataset = *examples.dataset;
  if (dataset.has_clips())
    return spectrogram(sound_of(examples, index, random), dataset.sounds->hearing().front_end.rate);
  if (dataset.form.shows_picture()) return picture_of(examples, index, random);
  std::vector<float> values(elements(dataset.inputs->shape()));
  examples.read_plain(index, random, values);
  normalize(examples.normalization, values);
  return plot(dataset.inputs->shape(), values);
}

QImage sample_image(const Examples& examples, int index, const std::optional<Random>& random) {
  QImage image = plain_image(examples, index, random);
  if (has_boxes(examples)) {
    // The lines must still show on a thumbnail.
    constexpr int kSide = 64 * kGrid;
    image = image.scaled(kSide, kSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    const Prediction truth = examples.truth(0, index, random);
    QPainter painter(&image);
    for (const Box& box : std::get<Boxes>(truth).list) paint_box(painter, box, image.rect(), 3);
  }
  return has_masks(examples) ? with_mask(image, std::get<Mask>(examples.truth(0, index, random))) : image;
}

QImage with_mask(QImage picture, const Mask& mask) {
  const int width = mask.shape.empty() ? 1 : mask.shape.back();
  QImage tints(width, static_cast<int>(mask.classes.size()) / width, QImage::Format_ARGB32);
  std::ranges::transform(mask.classes, reinterpret_cast<QRgb*>(tints.bits()),
                         [](int number) { return number > 0 ? run_colour(number).rgb() : QRgb{0}; });
  QPainter painter(&picture);
  painter.setOpacity(0.5);
  painter.drawImage(picture.rect(), tints);
  painter.end();
  return picture;
}

void show_image(QLabel* place, const QImage& image, int side) {
  const int pixels = qRound(side * place->devicePixelRatio());
  QPixmap scaled =
      QPixmap::fromImage(image).scaled(pixels, pixels, Qt::KeepAspectRatio,
                                       image.width() > pixels ? Qt::SmoothTransformation : Qt::FastTransformation);
  scaled.setDevicePixelRatio(place->devicePixelRatio());
  place->setPixmap(scaled);
}

bool has_boxes(const Examples& examples) {
  return !examples.targets.empty() && examples.targets.front().place == Targets::Place::Boxes;
}

bool has_masks(const Examples& examples) {
  return !examples.targets.empty() && examples.targets.front().place == Targets::Place::Mask;
}

}  // namespace hone::ui
