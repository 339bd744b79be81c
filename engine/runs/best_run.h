#pragma once

#include "engine/runs/project.h"

namespace hone {

struct BestRun {
  Run run;
  std::vector<std::string> notes;  ///< Why others were left out, a sentence each.
};

/// The best of the runs that were scored on the same samples as the latest, and by the same measure. Throws if no
/// run has a score.
BestRun find_best_run(const Project& project);

}  // namespace hone
