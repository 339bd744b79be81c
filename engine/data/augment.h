#pragma once

#include <span>

#include "engine/model/random.h"
#include "engine/model/shape.h"

namespace hone {

/// Random changes to a training sample that keep its meaning.
struct Augmentation {
  bool flip = false;    ///< Pictures: left to right, half of the time.
  bool crop = false;    ///< Pictures: a part of at least 64% of the area, enlarged.
  bool rotate = false;  ///< Pictures: up to 15 degrees.
  bool colour = false;  ///< Pictures: brightness, contrast and saturation, each by up to 20%.
  bool noise = false;   ///< Signals: Gaussian, 5% of each feature's deviation within the sample.
  bool shift = false;   ///< Signals: in time, by up to a tenth of the window.

  bool for_pictures() const { return flip || crop || rotate || colour; }
  bool for_signals() const { return noise || shift; }
  bool any() const { return for_pictures() || for_signals(); }
  bool operator==(const Augmentation&) const = default;
};

struct PictureLayout {
  int height = 0;
  int width = 0;
  int channels = 0;
  bool channels_first = false;

  /// The distance between neighbouring pixels of one channel, and between the channels of one pixel.
  size_t pixel_step() const { return channels_first ? 1 : channels; }
  size_t channel_step() const { return channels_first ? size_t{1} * height * width : 1; }
};

/// Changes pixels, 0 to 255, in place.
void augment_picture(const Augmentation& augmentation, const PictureLayout& layout, Random random,
                     std::span<float> pixels);
/// Changes a signal of `features` values for each moment, in place.
void augment_signal(const Augmentation& augmentation, int features, Random random, std::span<float> values);

}  // namespace hone
