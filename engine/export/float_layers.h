#pragma once

#include "engine/setup/task.h"
#include "engine/train/calibration.h"

namespace hone {

/// The operators of the task's graph that stay float at this precision: those that the user named or, where Hone is
/// to find them, the fewest that bring the score on the training samples to within a point of the float model's.
/// `calibration` remembers those.
std::vector<int> float_layers_of(const Task& task, const Graph& graph, Precision precision,
                                 Calibration& calibration, const Progress& progress);

}  // namespace hone
