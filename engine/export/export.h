// From a task and its trained graph to files, with a report on them.
#pragma once

#include "engine/export/retention.h"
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

struct TestResult {
  Task task;  ///< That of running the written file.
  Evaluation evaluation;
};

struct ExportReport {
  std::vector<Path> files;
  std::vector<std::string> differences;  ///< From the original file, a line each.
  // The scores are on Task::scored(), and are not measured without such samples.
  Score original;      ///< Of the original file. Not measured if that has other classes.
  Score tuned;         ///< Of the trained graph, in floats.
  Score written;       ///< Of the written file, read back.
  size_t samples = 0;  ///< How many were scored.
  /// None for a model that was only converted.
  std::optional<Basis> basis;
  std::string caveat;  ///< Why the scores may flatter, to show beside them. Usually empty.
  std::optional<Retention> retention;
  std::optional<TestResult> test;
  std::string headline;            ///< The metric that stands for the scores.
  std::vector<LayerError> layers;  ///< Empty if the file computes the very same.
  Remarks remarks;
};

/// Throws now what export_trained() would throw after all the training. Returns the bytes that the model will have.
size_t check_export(Task task, const Path& output);

/// Writes a trained graph of the task, in the format of `output`'s extension, with its name files beside it. Never
/// writes over one of the task's inputs. What `calibration` lacks is measured on the task's data, and added to it.
/// Pass the `outcome` that produced `graph` to reuse its validation scores, and for its out-of-fold one.
ExportReport export_trained(Task task, const Graph& graph, const Path& output, Precision precision,
                            Calibration& calibration, const Progress& progress = {},
                            const Outcome* outcome = nullptr);

/// Writes a model that belongs to no task in the format of `output`'s extension, and returns the files.
std::vector<Path> write_model(Model model, const Path& output);

}  // namespace hone
