// A detector's answers as files.
#pragma once

#include "engine/setup/task.h"

namespace hone {

/// Every detection in the task's photos, in pixels of each upright photo: as a COCO file, or else as a CSV table
/// with a row for each.
Bytes detection_file(const Task& task, bool as_coco, const Progress& progress);

}  // namespace hone
