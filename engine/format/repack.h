#pragma once

#include "engine/model/model.h"

namespace hone {

/// Builds a new file for `model`. `before` is its source as read: whatever is the same in both, or unknown to
/// Model, is carried over from that file. Throws, naming it, if the model has something that its format cannot
/// hold.
Bytes repack(const Model& model, const Model& before);

}  // namespace hone
