#pragma once

#include "engine/model/model.h"

namespace hone {

/// What someone who swaps one file for the other should know: format, operators, types, shapes, metadata, weights
/// and size, a line each.
std::vector<std::string> list_differences(const Model& before, const Model& after);

}  // namespace hone
