#pragma once

#include "engine/project/task.h"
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
  /// On the validation data, or else the training data. The last is that of the file, read back. The first is not
  /// measured if the original has other classes.
  Score original;
  Score tuned;
  Score written;
  std::vector<LayerError> layers;  ///< Empty if the file computes the very same.
  std::vector<std::string> notes;
};

/// The values of `precision`. The first is "same".
std::vector<std::string> precisions();

/// Throws if `output` is one of the files that the settings name, or lies in no folder that may be written.
void check_output(const Settings& settings, const Path& output);
/// The same, and if it is not named like a model file.
void check_model_output(const Settings& settings, const Path& output);

/// Throws now what export_trained() would throw after all the training.
void check_export(Task task, const Path& output);

/// Writes a trained graph of the task, in the format of `output`'s extension, with its name files beside it.
/// Never writes over the model or the data. `outcome`, if the graph is its own, spares measuring it again.
ExportReport export_trained(const Task& task, const Graph& graph, const Path& output,
                            std::string_view precision = "same", const Progress& progress = {},
                            const Outcome* outcome = nullptr);

/// Writes a model without training it. Data, if the settings have any, serves to calibrate and to score.
ExportReport export_model(const Settings& settings, const Path& output, std::string_view precision = "same",
                          const Progress& progress = {});

/// Writes a model in the format of `output`'s extension, and returns the files. A C array takes its labels,
/// preprocessing and test inputs from `task`, if that is given and has data.
std::vector<Path> write_model(Model model, const Path& output, const Task* task = nullptr);

}  // namespace hone
