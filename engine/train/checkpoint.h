#pragma once

#include "engine/train/state.h"

namespace hone {

/// Tells one run's checkpoints from another's.
struct RunIdentity {
  uint64_t model = 0;  ///< graph_hash() of the graph before training.
  uint64_t spec = 0;
  uint64_t seed = 0;
};

/// Of the tensors and the operators. Checkpoints store it, so its formula must stay.
uint64_t graph_hash(const Graph& graph);

/// `graph` is the one before any training, also that of a run from whose weights this one starts. Only the tensors
/// that differ from it are stored.
Bytes encode_checkpoint(const TrainState& state, const Graph& graph, const RunIdentity& identity);

struct Checkpoint {
  TrainState state;
  std::optional<uint64_t> spec_hash;  ///< Version 1 has none.
};
/// Throws a clause such as "it is damaged" if the bytes are not a sound checkpoint for this graph.
Checkpoint decode_checkpoint(const Bytes& bytes, const Graph& graph);

/// The hash of the graph that a checkpoint is for. Throws likewise.
uint64_t checkpoint_graph_hash(const Bytes& bytes);

}  // namespace hone
