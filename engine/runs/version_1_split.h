#pragma once

#include "engine/data/split.h"

namespace hone::version_1 {

/// The split that version 1 made: a shuffle of the groups, of which it took those that brought their classes nearer
/// to their share.
Split split_again(const Dataset& dataset, const std::vector<int>& samples, const std::vector<int>& classes,
                  double fraction, uint64_t seed);

}  // namespace hone::version_1
