// From a task and its trained graph to files, with a report on them.
#pragma once

#include "engine/setup/task.h"
#include "engine/train/calibration.h"
#include "engine/train/outcome.h"

namespace hone {

/// How far one operator's output in the written file is from that in the trained float graph.
struct LayerError {
  int operation = 0;  ///< In the task's graph.
  std::string type;
  float error = 0;  ///< The norm of the difference over the norm of the float values.
};

struct ExportReport {
  std::vector<Path> files;
  std::vector<std::string> differences;  ///< From the original file, a line each.
  /// On Task::scored(), and not measured without such samples. The last is that of the file, read back. The first
  /// is not measured if the original has other classes.
  Score original;
  Score tuned;
  Score written;
  size_t samples = 0;              ///< How many were scored.
  std::string headline;            ///< The metric that stands for the scores.
  std::vector<LayerError> layers;  ///< Empty if the file computes the very same.
  Remarks remarks;
};

/// Throws now what export_trained() would throw after all the training.
void check_export(Task task, const Path& output);

/// Writes a trained graph of the task, in the format of `output`'s extension, with its name files beside it. Never
/// writes over one of the task's inputs. What `calibration` lacks is measured on the task's data, and added to it.
/// `outcome`, if the graph is its own, spares scoring it again.
ExportReport export_trained(const Task& task, const Graph& graph, const Path& output, Precision precision,
                            Calibration& calibration, const Progress& progress = {},
                            const Outcome* outcome = nullptr);

/// Writes a model that belongs to no task in the format of `output`'s extension, and returns the files.
std::vector<Path> write_model(Model model, const Path& output);

}  // namespace hone
