#pragma once

#include "engine/setup/task.h"
#include "engine/train/calibration.h"

namespace hone {

struct Storing {
  const Task& task;
  Precision precision;
  const std::vector<int>& float_layers;  ///< Operators of the task's graph.
  Calibration& calibration;              ///< What it lacks is measured on the task's data, and added to it.
  const Progress& progress;
};

/// Turns a model with a trained graph of the task into one that a file can hold: with its loops and its state as
/// they were, its weights and activations at the precision, and nothing unused. `file` is the original, in focus.
void store_at_precision(Model& model, const Model& file, const Storing& storing);

}  // namespace hone
