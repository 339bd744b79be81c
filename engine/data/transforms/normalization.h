#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/model/fields.h"

namespace hone {

/// The last step before the model, and never random: value x scale + offset, for each channel or feature.
struct Normalization {
  std::vector<float> scale;  ///< Empty: values are used as they are.
  std::vector<float> offset;
  int64_t run = 1;  ///< How many consecutive values share a channel.
  HONE_FIELDS(scale, offset, run)

  bool operator==(const Normalization&) const = default;
};

/// Takes pixel 0 to the first number, and pixel 255 to the second.
Normalization from_range(std::pair<float, float> range);
void normalize(const Normalization& normalization, std::span<float> values);

}  // namespace hone
