// Writes the files of one run. docs/formats.md describes them.
#pragma once

#include "engine/runs/curve_files.h"
#include "engine/runs/folder_lock.h"
#include "engine/runs/project.h"
#include "engine/setup/setup.h"
#include "engine/train/checkpoint.h"
#include "engine/train/outcome.h"

namespace hone {

/// Where the run has its copy of the model that it tunes. A run of version 1 has none until it is migrated.
Path model_copy(const Path& run);
/// The same for the bundle that the model came in, if it did.
Path bundle_copy(const Path& run);

/// Stores the task's model and spec, which makes the run one of the current version.
void store_task(const Path& run, const Task& task);

/// Stores the score of the file that the run would write.
void store_final_score(const Path& run, const Score& score);

/// Holds a run's folder against other programs while it trains. The setup must outlive it.
class RunFolder {
 public:
  RunFolder(Path folder, const Setup& setup);

  /// Begins a run, in place of any that the folder had.
  void start();
  /// Carries on the run that the setup was opened from. Returns its last state, if it has one.
  std::optional<TrainState> resume();
  void save(const TrainState& state);
  /// Stores all the curves again, since a program may have died between a checkpoint and its record.
  void record(const Outcome& outcome);
  /// The one that the run trains on from now. Null: the processor.
  void record_device(const Backend* backend);
  void finish(Ending ending);

 private:
  void mark_running();
  void record(const Curves& curves, int kept_epoch);

  Path folder_;
  FolderLock lock_;
  const Setup& setup_;
  RunIdentity identity_;
  const Backend* backend_ = nullptr;
  History history_;
  CurveFiles curve_files_;
};

}  // namespace hone
