// Scoring a written file as a runtime would run it.
#pragma once

#include "engine/export/export.h"

namespace hone {

/// The task of running `file`, which is the task's own or was written for it, on the task's examples: in integers
/// where it is quantized, and with raw values. None if the tensors that the task scores cannot be found in it.
std::optional<Task> task_for_file(const Task& task, Model file);

/// The same for the file that a trained graph would be written as.
std::optional<Task> task_for_weights(const Task& task, const Graph& trained, Calibration& calibration,
                                     const Progress& progress);

/// The task of running the original file or, where the run has a new head, the model before training.
Task task_before_training(const Task& task);

/// The evaluation that stands for a written file: on the task's scored samples or, where the outcome has them, from
/// the out-of-fold answers. The file has trained on those samples, so it can only lose by them: a sample that it
/// gets wrong, and the trained graph right, counts as wrong.
Evaluation evaluate_written(const Task& task, const Task& written, const Outcome& outcome,
                            const Progress& progress);

/// Whether the task's training samples are those that the outcome's out-of-fold answers are for.
bool has_samples_of(const Task& task, const Outcome& outcome);

/// What a run's score is from. Steering a cross-validated run leaves it only a training score.
Basis basis_of(const Task& task, const Outcome& outcome);

/// Whether the task has samples with targets to be scored on.
bool can_score(const Task& task);

/// Fills in the report's scores, its layer errors and remarks on them. `file` is as read back.
void score_export(const Task& task, const Graph& trained, const Model& file, const Outcome* outcome,
                  const Progress& progress, ExportReport& report);

}  // namespace hone
