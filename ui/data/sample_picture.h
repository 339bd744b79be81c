#pragma once

#include <QImage>

#include "engine/train/examples.h"

class QLabel;

namespace hone::ui {

/// A sample at the model's resolution, a clip's spectrogram, or else a plot of its values. With `random`, as
/// augmented. May be called on any thread. Throws if the sample can no longer be read.
QImage plain_image(const Examples& examples, int index, const std::optional<Random>& random = {});

/// The same, with the sample's boxes, or tinted with its mask, if it has them.
QImage sample_image(const Examples& examples, int index, const std::optional<Random>& random = {});

/// Gives each pixel that has a class above 0 that class's colour. A mask of one dimension becomes stripes.
QImage with_mask(QImage picture, const Mask& mask);

/// Shows an image in a label, `side` points long on its longer side.
void show_image(QLabel* place, const QImage& image, int side);

/// Whether the first output's targets are masks of the picture.
bool has_masks(const Examples& examples);
bool has_boxes(const Examples& examples);

}  // namespace hone::ui
