#pragma once

#include "engine/settings/keys.h"
#include "engine/setup/task.h"

namespace hone {

/// The settings that concern only how a file is written, and that the export of a run may therefore change.
inline const std::vector<const Setting*> kWritingSettings{&keys::precision, &keys::ports, &keys::float_layers,
                                                          &keys::runtime, &keys::temperature};

/// Changes the task's Delivery by those that were given.
void choose_delivery(Task& task, Precision precision, Decisions& decisions);

bool is_integer(Precision precision);

}  // namespace hone
