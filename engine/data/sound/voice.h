#pragma once

#include <vector>

#include "engine/model/random.h"

namespace hone {

/// A word of no language, from a simple synthesizer: a few vowels, hums, hisses and stops by one made-up voice.
/// Such words stand in for the speech that a model knows and that the data lacks.
std::vector<float> made_up_word(int rate, Random& random);

}  // namespace hone
