#pragma once

#include "engine/project/task.h"

namespace hone {

/// Throws if the header cannot have this name, or would replace one that Hone did not write.
void check_header(const Path& header);

/// Writes a model as a C array, and a header with all that firmware needs to run it in TFLite Micro. `task` may be
/// null. Returns the two files.
std::vector<Path> write_firmware(const Model& model, const Path& output, const Task* task);

}  // namespace hone
