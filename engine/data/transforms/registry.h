#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// The words of the setting "augment" that suit this data.
std::vector<std::string> augmentations_for(const Dataset& dataset);

}  // namespace hone
