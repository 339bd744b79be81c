#include "engine/jobs/pictures.h"

#include <QBuffer>
#include <algorithm>

namespace hone {

QImage picture_of(const Examples& examples, int sample, const std::optional<Random>& random) {
  const Dataset& dataset = *examples.dataset;
  const PictureLayout layout = dataset.form.picture.value_or(PictureLayout());
  const bool blue_first = dataset.reading[keys::colour] == Colour::Bgr;
  std::vector<float> values(elements(dataset.inputs->shape()));
  examples.read_plain(sample, random, values);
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

Bytes encode_picture(const QImage& picture, const char* format) {
  QBuffer buffer;
  picture.save(&buffer, format);
  return to_bytes(buffer.data().toStdString());
}

}  // namespace hone
