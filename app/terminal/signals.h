#pragma once

#include "app/terminal/commands.h"
#include "engine/train/controls.h"

namespace hone::terminal {

/// Those of the program's one job.
Controls& job_controls();

/// From now on the first Ctrl-C stops after the step under way, and a second one ends the program. Ranks end at the
/// first, since they would not stop at the same step.
void stop_on_signals(const Arguments& arguments);

}  // namespace hone::terminal
