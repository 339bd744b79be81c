#pragma once

#include "engine/data/sound/sounds.h"

namespace hone {

/// For each clip, its speaker or recording, as the files' names show it. Empty if they show none, or if most of the
/// `classes` of the clips would then have only one.
std::vector<int> find_speakers(const std::vector<Clip>& clips, std::span<const int> classes);

}  // namespace hone
