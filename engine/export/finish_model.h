#pragma once

#include "engine/setup/task.h"
#include "engine/train/calibration.h"

namespace hone {

/// The model to write for a trained graph of the task: at its precision, taking raw values, and free of whatever
/// served only training. Ranges that `calibration` lacks are measured on the task's data, and added to it.
Model finish_model(const Task& task, const Graph& graph, Precision precision, Calibration& calibration,
                   const Progress& progress);

/// Brings the metadata of a finished model up to date with the task's classes and input range. A model that says
/// nothing of itself is left so, unless it is rebuilt anyway, the user asked for it, or it is a tuned classifier of
/// photos that is not for firmware.
void describe_model(Model& model, const Task& task, bool for_firmware = false);

/// Gives `calibration` its self-test samples, if it has none and the task has data.
void choose_self_test(const Task& task, Calibration& calibration);

/// Adds all that an export of this graph at any precision would take from the data.
void complete_calibration(const Task& task, const Graph& graph, Calibration& calibration, const Progress& progress);

/// What firmware must do around a model that listens: its front end, any scaling of its features, and a trigger's
/// class and cutoff. Empty for any other.
Settings listening_of(const Task& task);

}  // namespace hone
