// A run is concluded once it no longer needs its data: it has the score of the file that it would write, and the
// calibration for every precision.
#pragma once

#include "engine/runs/open_run.h"
#include "engine/train/calibration.h"

namespace hone {

/// Stores both in the run's folder, which the caller holds. Pass any calibration and file score that are already
/// measured, and the rest is measured here.
void conclude(const Path& run, const Task& task, const Outcome& outcome, Calibration& calibration, Score written,
              const Progress& progress);

/// The stored calibration for the run's best weights. First concludes a run that was stopped, killed or migrated,
/// if it has its own data and may be written. Empty if there is none.
Calibration calibration_of(const OpenedRun& run, const Outcome& outcome, const Progress& progress);

}  // namespace hone
