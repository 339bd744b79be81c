// A run's history.bin only grows. Each of its records is a size, and a checkpoint with nothing but some curves.
#pragma once

#include "engine/model/path.h"
#include "engine/train/checkpoint.h"

namespace hone {

/// Adds what the state has beyond `history`, once that is worth a record.
void extend_history(const Path& run, const TrainState& state, const RunIdentity& identity, History& history);

/// Puts the history that a checkpoint leaves out back into its state. Throws a clause if that is damaged.
History restore_history(const Path& run, Checkpoint& checkpoint);

}  // namespace hone
