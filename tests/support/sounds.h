// Small sounds and models that listen, for tests.
#pragma once

#include <string>
#include <vector>

#include "engine/model/model.h"
#include "engine/model/path.h"

namespace hone::testing {

inline constexpr int kSoundRate = 16000;

/// A whistle of 0.3 s: "up" rises, "down" falls, "wobble" does both, and any other word stays level. Each speaker
/// has a pitch of their own.
std::vector<float> whistle(const std::string& word, int speaker = 0, int take = 0, int rate = kSoundRate);

Path write_sound(const Path& file, const std::vector<float>& samples, int rate = kSoundRate);

/// A folder for each word, with files WORD_SPEAKER_TAKE.wav. Returns `folder`.
Path write_whistles(const Path& folder, const std::vector<std::string>& words, int speakers, int takes);

/// Takes frames x features x 1, and ends in a softmax.
Model build_keyword_model(int frames, int features, int classes);

/// Takes 4 frames of 40 in a call, and has three variables that do not start at 0, a stride and a residual sum. One
/// output ends in a logistic, and several in a softmax.
Model build_streaming_model(int outputs = 1);

}  // namespace hone::testing
