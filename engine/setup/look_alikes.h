#pragma once

#include "engine/train/features.h"

namespace hone {

/// Pairs of examples of one class whose features are nearly the same, as those of two shots of one scene are. A
/// model that `knows_classes` draws all of a class together, so its look-alikes must be much nearer than that.
std::vector<std::pair<int, int>> find_look_alikes(const Features& features, const Examples& examples,
                                                  bool knows_classes);

}  // namespace hone
