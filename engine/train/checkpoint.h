#pragma once

#include "engine/train/state.h"
#include "engine/train/training.h"

namespace hone {

/// Tells one run's checkpoints from another's.
struct RunIdentity {
  uint64_t model = 0;
  uint64_t recipe = 0;
  uint64_t seed = 0;
};

/// Ignores the number of threads: with another, a resumed run agrees to rounding.
RunIdentity identify(const Training& training, const Graph& graph, uint64_t data_hash);

/// `graph` is the one before any training, also that of a run from whose weights this one starts. Only the tensors
/// that differ from it are stored.
Bytes encode_checkpoint(const TrainState& state, const Graph& graph, const RunIdentity& identity);

struct Checkpoint {
  TrainState state;
  uint64_t recipe_hash = 0;
};
/// Throws a clause such as "it is damaged" if the bytes are not a sound checkpoint for this graph.
Checkpoint decode_checkpoint(const Bytes& bytes, const Graph& graph);

}  // namespace hone
