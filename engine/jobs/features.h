#pragma once

#include "engine/setup/setup.h"

namespace hone {

/// Writes an .npy array of the samples as the model receives them, in real values. A long clip has a row for each
/// window. For a streaming model, a clip has one for each call, from its own first sample to its last.
Setup write_features(const Settings& settings, const Path& output, const Progress& progress = {});

}  // namespace hone
