#pragma once

#include "engine/setup/task.h"

namespace hone {

/// Puts the task's recipe into the metadata of the model that is written for it. Throws if Circle+ cannot hold it.
void add_circle_plus_entry(Model& written, const Task& task);

}  // namespace hone
