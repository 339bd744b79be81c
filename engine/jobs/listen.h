// Sound that comes straight from a microphone.
#pragma once

#include "engine/setup/task.h"

namespace hone {

/// What the model of a task on sound makes of these samples, which have any rate.
Prediction predict_sound(const Task& task, std::span<const float> samples, int rate);

/// Saves the loudest `seconds` of the samples as a new WAV file in the class's folder under `folder`, and returns
/// it. Its name shows the speaker, so that a split keeps their clips together.
Path save_clip(const Path& folder, const std::string& label, const std::string& speaker,
               std::span<const float> samples, int rate, double seconds);

}  // namespace hone
