#pragma once

#include "engine/train/examples.h"

namespace hone {

/// The examples, and then `count` made-up clips for each of the first problem's outputs of silence and of unknown
/// words. They are never scored.
Examples with_made_up_sounds(Examples train, int count, uint64_t seed);

}  // namespace hone
