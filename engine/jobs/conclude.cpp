#include "engine/jobs/conclude.h"

#include "engine/export/file_scores.h"
#include "engine/export/finish_model.h"
#include "engine/model/error.h"
#include "engine/runs/calibration_file.h"
#include "engine/runs/run_folder.h"

namespace hone {

void conclude(const Path& run, const Task& task, const Outcome& outcome, Calibration& calibration, Score written,
              const Progress& progress) {
  const Graph& weights = outcome.graph;
  try {
    const std::optional<Task> file =
        written.measured() ? std::nullopt : task_for_weights(task, weights, calibration, progress);
    if (file) written = evaluate_written(task, *file, outcome, progress).score;
  } catch (const Error&) {
    // The run keeps the score that training measured, and an export will say why it has no file.
  }
  if (written.measured()) store_final_score(run, written);
  complete_calibration(task, weights, calibration, progress);
  write_calibration(run, calibration, weights);
}

Calibration calibration_of(const OpenedRun& run, const Outcome& outcome, const Progress& progress) {
  std::optional<Calibration> stored = read_calibration(run.folder, outcome.graph);
  Calibration calibration = stored.value_or(Calibration());
  if (run.data != FoundData::Same || (stored && read_run(run.folder, 0).final)) return calibration;
  try {
    // Not the lock for training, which would make the run seem to be under way.
    if (!in_use(run.folder)) conclude(run.folder, run, outcome, calibration, {}, progress);
  } catch (const Error&) {
    // A project that may not be written is measured again each time.
  }
  return calibration;
}

}  // namespace hone
