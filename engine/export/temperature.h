// Making a written classifier's confidence right.
#pragma once

#include "engine/export/export.h"

namespace hone {

/// Whether a temperature has a meaning for this problem. A trigger's cutoff would not hold with one.
bool takes_temperature(const Problem& problem);

/// Throws if the task asks for a temperature and cannot have one.
void check_temperature(const Task& task);

/// Where the task leaves its temperature open, fits it to the held-out answers of the file that `graph` would be
/// written as, and says what that gains.
void choose_temperature(Task& task, const Graph& graph, Precision precision, Calibration& calibration,
                        const Outcome& outcome, const Progress& progress, Remarks& remarks);

}  // namespace hone
