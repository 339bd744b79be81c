// The jobs that run a model over data without changing it.
#pragma once

#include "engine/setup/setup.h"

namespace hone {

struct Scored {
  Setup setup;
  Evaluation evaluation;  ///< Has no outputs if nothing was scored.
};

/// Scores a model on data, as a runtime would run it.
Scored score_model(const Settings& settings, const Progress& progress = {});

/// Writes a .csv table with the truth, the answer and the loss of each sample, at the first output.
void write_sample_results(const Scored& scored, const Path& output);

/// Writes the model's outputs for each sample. An .npy array has the first output, and an .npz has each. A .csv
/// table has the first, and the answer that it means, or a detector's detections, as a .json file has. With the
/// setting "targets", the model is also scored.
Scored write_predictions(const Settings& settings, const Path& output, const Progress& progress = {});

/// Writes an .npz with `output`, `loss` and `grad_I` for each trained tensor I, for all the data as one batch.
Setup write_gradients(const Settings& settings, const Path& output, const Progress& progress = {});

}  // namespace hone
