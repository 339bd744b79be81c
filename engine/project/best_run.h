#pragma once

#include "engine/project/project.h"

namespace hone {

struct BestRun {
  Run run;
  std::vector<std::string> notes;  ///< Why others were left out, a sentence each.
};

/// The best of the runs whose scores can be compared with that of the latest. Throws if no run has a score.
BestRun find_best_run(const Project& project);

}  // namespace hone
