// What a recipe does otherwise for sound. docs/sound.md gives the reasons. For other data, each changes nothing.
#pragma once

#include "engine/setup/steps.h"

namespace hone {

/// By how much the main stage is longer. A small model has cheap steps, and needs many to learn from all the ways
/// in which a word is varied.
double length_for_sound(const Draft& draft, const Plan& plan);

/// Whether a large model's new head does so well by itself that minutes on its other layers would be wasted.
bool head_hears_enough(Draft& draft, const Plan& plan);

/// See Stage::echoes.
int count_echoes(const Draft& draft, const Plan& plan, const Stage& stage);

/// See Recipe::made_up.
int count_made_up(const Draft& draft);

}  // namespace hone
