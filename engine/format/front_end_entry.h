// The front end that a model was tuned for, and a trigger's class and cutoff, as an entry of its metadata: a line
// "flag=value" for each setting.
#pragma once

#include "engine/model/model.h"
#include "engine/settings/settings.h"

namespace hone {

/// Empty if there is none. A line that this release does not know is passed over.
Settings read_front_end_entry(const Model& model);

void write_front_end_entry(Model& model, const Settings& settings);

}  // namespace hone
