#pragma once

#include <QImage>

#include "engine/train/examples.h"

namespace hone::ui {

/// A clip's sound, or the start of a long one. With `random`, its first window as augmentation varies it.
std::vector<float> sound_of(const Examples& clips, int index, const std::optional<Random>& random = {});

/// Time runs to the right, and pitch upwards in mel.
QImage spectrogram(std::span<const float> samples, int rate);

}  // namespace hone::ui
