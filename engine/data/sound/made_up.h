// Sound that nobody recorded: noise to mix in, and samples for the classes that stand for no word.
#pragma once

#include "engine/data/sound/sounds.h"
#include "engine/model/random.h"

namespace hone {

/// Adds noise with this root of the mean square: a piece of one of the user's backgrounds or, without any, a hiss
/// or a rumble.
void add_background(const Sounds& sounds, float level, Random& random, std::span<float> samples);

/// Sample i of the result lies `speed` x i after the place `first` of the clip.
void read_at_speed(const Clip& clip, double first, float speed, std::span<float> samples);

/// One window of a quiet or a noisy room, and now and then of zeros.
std::vector<float> made_up_silence(const Sounds& sounds, Random& random);

/// Something that sounds like these clips, but is none of them: short pieces of several, some backwards, at other
/// speeds.
std::vector<float> made_up_babble(const Sounds& sounds, std::span<const int> clips, Random& random);

}  // namespace hone
