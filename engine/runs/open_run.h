// From a stored run back to its task. Nothing is decided again: the spec says it all, and settings only say where
// the data lies now.
#pragma once

#include "engine/runs/project.h"
#include "engine/setup/setup.h"
#include "engine/train/outcome.h"

namespace hone {

/// How the data that was found compares with what the run had.
enum class FoundData {
  Same,
  Changed,  ///< Of the samples that scored the run, only those that are left score it now. There may be none.
  Other,    ///< Mostly other samples, which the user named on purpose. The examples have them all.
  Missing,  ///< The examples have no dataset.
};

struct OpenedRun : Setup {
  Path folder;
  uint64_t spec_hash = 0;
  FoundData data = FoundData::Missing;
  std::string data_problem;  ///< Why it is missing.
};

/// `given` may say where the data lies now, and how much of the machine to use. Any other setting in it must be as
/// the run had it. `lender` may spare reading the data. Migrates a run of version 1.
OpenedRun open_run(const Run& run, const Settings& given = {}, const Progress& progress = {},
                   const Setup* lender = nullptr);

/// The same for its spec and its weights alone. Only a run of version 1 reads its data, to be migrated.
OpenedRun open_run_without_data(const Run& run, const Settings& given = {}, const Progress& progress = {});

/// The run's graph with its best weights, and their out-of-fold answers. Throws if it has no weights yet.
Outcome best_outcome(const OpenedRun& run);
inline Graph best_weights(const OpenedRun& run) { return best_outcome(run).graph; }

}  // namespace hone
