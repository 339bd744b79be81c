// The files of one run: written while it trains, and read afterwards.
#pragma once

#include "engine/model/error.h"
#include "engine/project/folder_lock.h"
#include "engine/project/project.h"
#include "engine/project/task.h"
#include "engine/train/checkpoint.h"
#include "engine/train/outcome.h"

namespace hone {

/// The newest checkpoint cannot be used. If `has_previous`, discard_checkpoint() leads to a sound one.
struct BadCheckpoint : Error {
  BadCheckpoint(const std::string& message, bool previous) : Error(message), has_previous(previous) {}
  bool has_previous;
};

/// The newest checkpoint of a run of this graph, or none if there is none yet. Throws BadCheckpoint.
std::optional<Checkpoint> read_checkpoint(const Path& run, const Graph& graph);

/// Sets the newest checkpoint aside, under another name, so that the one before it is used.
void discard_checkpoint(const Path& run);

/// Throws unless the run's weights mean the same for this task: the same classes, columns and standardization.
void check_meaning(const Path& run, const Task& task);

/// Replaces the task's scales and offsets with the run's, where they are as many.
void adopt_standardization(const Path& run, Task& task);

/// The task's model with the best weights of a stored run.
Graph load_weights(const Task& task, const Path& run);

/// A warning if the task's samples are no longer those that the run had, and otherwise nothing.
std::string describe_changed_data(const Path& run, const Task& task);

/// For a task that starts from the run's weights: a warning if it sets other samples aside, and otherwise nothing.
std::string describe_changed_split(const Path& run, const Task& task);

/// Makes a project of a run that was trained without one. It can be exported and started from, but not carried on.
void save_outcome(const Path& project, const Task& task, const Outcome& outcome);

/// Holds a run's folder against other programs, and writes to it.
class RunFolder {
 public:
  RunFolder(Path folder, const Task& task);

  /// The state to carry on from. Throws if the run had other data or settings.
  std::optional<TrainState> resume() const;
  void start();
  void save(const TrainState& state);
  void finish(const Outcome& outcome);

 private:
  void record(const Curves& curves, int kept_epoch, const char* state);

  Path folder_;
  FolderLock lock_;
  const Task& task_;
  uint64_t data_hash_;
  RunIdentity identity_;
};

}  // namespace hone
