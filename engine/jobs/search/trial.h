// One training of a search.
#pragma once

#include "engine/jobs/fine_tune.h"
#include "engine/search/desk.h"

namespace hone {

using CallDesk = std::function<DeskReply(const DeskCall&)>;

/// `given` with a trial's settings, and without test data.
Settings settings_of_trial(const Settings& given, const Settings& varied);

/// Trains, asks the desk at each rung, and tells it how that ended. `base` lends its data and features. Only a
/// trial's first fold is kept as a run. If `controls` stop it, the work is given back.
void run_trial(const std::shared_ptr<const Setup>& base, const Path& project, const Work& work,
               const CallDesk& desk, const Controls& controls, const Progress& progress);

}  // namespace hone
