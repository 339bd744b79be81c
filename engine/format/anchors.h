#pragma once

#include <optional>
#include <vector>

#include "engine/model/fields.h"

namespace hone {

/// What a detector with raw outputs does not hold in its graph.
struct Anchors {
  std::vector<float> values;                ///< For each: x, y, width and height, as fractions of the input.
  std::vector<float> scales{10, 10, 5, 5};  ///< By which the box codes are divided, in the same order.
  bool x_first = false;                     ///< Whether codes go x, y, width, height, and not y, x, height, width.
  bool exponential = true;
  HONE_FIELDS(values, scales, x_first, exponential)
};

/// From the data of a model's custom metadata. None unless it is MediaPipe's options for a detector.
std::optional<Anchors> parse_anchor_metadata(const std::vector<uint8_t>& data);

/// Changes the number of classes in such data, and leaves any other alone.
void set_anchor_metadata_classes(std::vector<uint8_t>& data, int classes);

}  // namespace hone
