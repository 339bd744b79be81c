// Boxes in the files that other programs read.
#pragma once

#include "engine/data/boxes.h"

namespace hone {

/// A COCO file of a model's detections in these samples, whose photos keep their names. Photos and classes keep the
/// ids of the dataset's own COCO file, if it has one.
Bytes coco_predictions(const Dataset& dataset, const BoxedPhotos& found, std::span<const int> samples);

/// Writes copies of the labelled photos, with their boxes as edited, into a folder that is new or empty. Leaves
/// nothing if that fails. Returns a sentence on what was written.
std::string save_boxes(const Dataset& dataset, const Edits& edits, BoxFormat format, const Path& folder);

}  // namespace hone
