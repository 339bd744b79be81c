#pragma once

#include <QImage>
#include <QWidget>
#include <span>

#include "engine/model/shape.h"

namespace hone::ui {

/// The first of a tensor's filters or feature maps, side by side, or else the corner of it as a matrix. Blue is
/// positive and orange negative; filters over three channels are in their own colours.
QImage tensor_image(const Shape& shape, std::span<const float> values);

/// An image as wide as its place, with sharp pixels.
class TensorPicture : public QWidget {
  Q_OBJECT

 public:
  explicit TensorPicture(const QString& name);
  /// Hides itself for a null image.
  void show_image(QImage image);
  const QImage& image() const { return image_; }
  int heightForWidth(int width) const override;
  bool hasHeightForWidth() const override { return true; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QImage image_;
};

}  // namespace hone::ui
