#pragma once

#include <QImage>

#include "engine/train/examples.h"

namespace hone::ui {

/// A sample at the model's resolution, or a plot of its values if it is no picture. With `random`, as augmented.
/// May be called on any thread. Throws if the sample can no longer be read.
QImage sample_image(const Examples& examples, int index, bool blue_first, const std::optional<Random>& random = {});

}  // namespace hone::ui
