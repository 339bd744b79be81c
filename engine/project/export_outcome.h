#pragma once

#include "engine/project/export.h"

namespace hone {

/// Writes what a run has just kept, in the precision of its settings. If that fails and the run is not `stored` in
/// a project, its weights go into a new one in the temporary folder, which the error names.
ExportReport export_outcome(const Task& task, const Outcome& outcome, const Path& output, bool stored,
                            const Progress& progress = {});

}  // namespace hone
