#pragma once

#include <QImage>

#include "engine/train/examples.h"

namespace hone {

/// A sample at the model's resolution, of a dataset whose form shows_picture(). With `random`, as augmented.
QImage picture_of(const Examples& examples, int sample, const std::optional<Random>& random = {});

/// `format` is "PNG" or "JPEG".
Bytes encode_picture(const QImage& picture, const char* format);

}  // namespace hone
