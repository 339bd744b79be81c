#pragma once

#include "engine/data/dataset.h"
#include "engine/data/transforms/normalization.h"

namespace hone {

/// (value - mean) / deviation. Each list is empty, has one number, or has one for each channel or feature of the
/// samples. Throws if not.
Normalization from_moments(std::vector<float> mean, std::vector<float> deviation, const InputForm& form);

/// What pixel 0 and pixel 255 become in the first channel, as "-1,1".
std::string range_text(const Normalization& normalization);

}  // namespace hone
