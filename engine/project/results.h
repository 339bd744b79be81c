// Jobs whose result is a file of numbers.
#pragma once

#include "engine/project/task.h"
#include "engine/train/metrics.h"

namespace hone {

/// Writes an .npz with `output`, `loss` and `grad_I` for each trained tensor I, for all the data as one batch.
void write_gradients(const Task& task, const Path& output);

/// Writes the model's outputs for each sample: an .npy array, or a .csv table that also names a classifier's
/// answer.
void write_predictions(const Task& task, const Path& output, const Progress& progress = {});

/// Writes a .csv table with the truth, the answer and the loss of each sample.
void write_sample_results(const Task& task, const Evaluation& evaluation, const Path& output);

}  // namespace hone
