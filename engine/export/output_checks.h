// What can be refused about a file that is to be written, before any work is done.
#pragma once

#include <span>

#include "engine/model/path.h"

namespace hone {

/// Whether `path` is the same file as one of `inputs`.
bool is_input(std::span<const Path> inputs, const Path& path);

/// Throws if `output` is one of the inputs, or lies in no folder that may be written.
void check_output(std::span<const Path> inputs, const Path& output);
/// The same, and if it is not named like a model file.
void check_model_output(std::span<const Path> inputs, const Path& output);

}  // namespace hone
