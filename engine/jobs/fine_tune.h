// The one job that trains, for the terminal, the window and the library.
#pragma once

#include "engine/export/export.h"
#include "engine/setup/setup.h"
#include "engine/train/controls.h"

namespace hone {

struct FineTune {
  /// For a run that is carried on, these are as open_run() takes them.
  Settings settings;
  Path project;           ///< Where a new run is kept. Without one, only the output is written.
  Path resumed;           ///< The folder of a run to carry on. Empty for a new one.
  bool previous = false;  ///< Whether to carry on from the checkpoint before the last.
  Path output;            ///< The model to write. May be empty.
  /// It serves as it is if it has these settings and its files are unchanged. Otherwise it may lend its data.
  std::shared_ptr<const Setup> ready;
  Path claimed;  ///< The folder for a new run, if add_run() has made one already.
  /// The ranks that train together. Each runs the same job, which only the first stores and exports. Their controls
  /// must stay untouched.
  Group* group = nullptr;
};

/// Each may be empty, and is called on the job's thread, in this order. One that throws ends the job.
struct FineTuneEvents {
  Progress progress;
  std::function<void(const std::shared_ptr<const Setup>&)> prepared;  ///< Nothing has been written yet.
  std::function<void(const Path& run)> started;                       ///< The path is empty without a project.
  Observer observer;
  std::function<void(const Outcome&)> trained;  ///< Before the output is written.
};

struct FineTuned {
  std::shared_ptr<const Setup> setup;  ///< Null if the job was stopped while it read the data.
  Outcome outcome;
  ExportReport report;  ///< Empty without an output.
};

/// Sets the run up, trains, writes the output, and stores all that a later export needs. A run that is stopped or
/// diverges still writes its best weights. If the output cannot be written and there is no project, the run goes
/// into a new one in the temporary folder, which the error names.
FineTuned fine_tune(const FineTune& job, Controls& controls, const FineTuneEvents& events = {});

}  // namespace hone
