// Looking at a stored run, sample by sample.
#pragma once

#include "engine/export/retention.h"
#include "engine/runs/open_run.h"
#include "engine/train/snapshot.h"

class QImage;

namespace hone {

struct RunReview {
  OpenedRun run;
  Graph weights;  ///< The run's best, as a graph of its task.
  Task written;   ///< Runs the file that the run would write. Its score is the run's headline.
  /// Of the original file or, where the run has a new head, of the model before training. Both have no outputs if
  /// there are no samples to score.
  Evaluation before;
  Evaluation after;
  Basis basis = Basis::Training;
  std::optional<Retention> retention;
};

/// Concludes the run if need be. `lender` may spare reading the data.
RunReview review_run(const Run& run, const Progress& progress = {}, const Setup* lender = nullptr);

/// The review of a run on test data, which stands in the place of its validation samples. Without `paths`, that is
/// the run's own. Throws if the data does not fit, or has no targets.
RunReview review_on_test_data(RunReview review, std::span<const std::string> paths, const Progress& progress = {});

/// All samples at the path, read as the task reads its own, without their targets.
Examples read_unlabelled(const Task& task, const Path& path, const Progress& progress = {});

/// What the task's model makes of a camera's picture, and where that lies in the model's input.
std::pair<Prediction, Box> predict_picture(const Task& task, const QImage& picture);

/// What the task's model makes of the first sample in a file, such as a photo, read as the task reads its own.
Prediction predict_file(const Task& task, const Path& file);

/// The truth and the answer for one of the task's scored samples at one output, in full.
std::pair<Prediction, Prediction> compare_sample(const Task& task, size_t output, int sample);

/// One operator's tensors and gradients for one sample of the training data, outside a run.
Inspection inspect_sample(const Task& task, const Graph& graph, int operation, int sample);

}  // namespace hone
