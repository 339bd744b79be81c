// A run of version 1 stored its settings, and no spec. This file has the rules by which that release decided the
// rest. Only the migration uses them, and they must stay as they are when Hone's defaults change.
#pragma once

#include "engine/runs/project.h"
#include "engine/setup/task.h"
#include "engine/train/state.h"

namespace hone::version_1 {

/// As much of the spec as it takes to read the run's data.
RunSpec spec_for_reading(const Run& run, const Model& file);

/// Fills in the rest. The task's examples have all the samples that were read, or no dataset if the data is gone.
/// The spec is then good for exporting, but not for training. Throws if the model is not the run's.
void complete_spec(const Run& run, Task& task);

/// Version 1 scored masks by other rules. If the state has such scores, replaces them, so that later epochs compete
/// fairly with the kept one.
void rescore(const Task& task, TrainState& state);

}  // namespace hone::version_1
