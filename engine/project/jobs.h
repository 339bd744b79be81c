// The jobs that both programs call. Each blocks until it is done, and throws Error.
#pragma once

#include "engine/project/export.h"
#include "engine/project/task.h"
#include "engine/train/controls.h"
#include "engine/train/metrics.h"
#include "engine/train/outcome.h"

namespace hone {

/// Trains. With a `run` folder (see project.h), keeps curves and checkpoints there; with `resume`, carries on from
/// its last checkpoint. `observer` is called on this thread.
Outcome train(const Task& task, Controls& controls, const Observer& observer, const Path& run = {},
              bool resume = false);

/// Scores a graph of the task, its own or a trained one, on its training or validation examples.
Evaluation evaluate(const Task& task, const Graph& graph, const Examples& examples, const Progress& progress = {});

/// A graph's outputs for one photo, read as the task reads its own. A classifier's are probabilities.
std::vector<float> predict_file(const Task& task, const Graph& graph, const Path& file);

/// One operator's tensors and gradients for one sample of the training data, outside a run.
Inspection inspect_sample(const Task& task, const Graph& graph, int operation, int sample);

}  // namespace hone
