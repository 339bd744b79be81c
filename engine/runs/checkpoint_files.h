// A run keeps its two newest checkpoints.
#pragma once

#include "engine/model/error.h"
#include "engine/model/path.h"
#include "engine/train/checkpoint.h"

namespace hone {

/// The newest checkpoint cannot be used. If `has_previous`, discard_checkpoint() leads to a sound one.
struct BadCheckpoint : Error {
  BadCheckpoint(const std::string& message, bool previous) : Error(message), has_previous(previous) {}
  bool has_previous;
};

/// Oldest first.
std::vector<Path> checkpoint_files(const Path& run);

void write_checkpoint(const Path& run, const TrainState& state, const Graph& untrained, const RunIdentity& identity,
                      const History& left_out = {});

/// The newest checkpoint, or none if there is none yet. `spec_hash` is StoredSpec::hash. Throws BadCheckpoint.
/// Any `history` is set to how much of it came from the history file.
std::optional<TrainState> read_checkpoint(const Path& run, const Graph& untrained, uint64_t spec_hash,
                                          History* history = nullptr);

/// Sets the newest checkpoint aside, under another name, so that the one before it is used.
void discard_checkpoint(const Path& run);

}  // namespace hone
