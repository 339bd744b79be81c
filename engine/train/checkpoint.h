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

/// The start of a run's curves and answers, which a file of its own holds. Each checkpoint would else repeat it.
struct History {
  uint64_t bytes = 0;
  size_t steps = 0;
  size_t epochs = 0;
  size_t out_of_fold = 0;
};

/// `graph` is the one before any training, also that of a run from whose weights this one starts. Only the tensors
/// that differ from it are stored.
Bytes encode_checkpoint(const TrainState& state, const Graph& graph, const RunIdentity& identity,
                        const History& left_out = {});

struct Checkpoint {
  TrainState state;
  std::optional<uint64_t> spec_hash;  ///< Version 1 has none.
  uint64_t history_bytes = 0;         ///< The state lacks what those hold.
  size_t fold_epochs = 0;             ///< The size of its `out_of_fold`, with them.
};
/// Throws a clause such as "it is damaged" if the bytes are not a sound checkpoint for this graph.
Checkpoint decode_checkpoint(const Bytes& bytes, const Graph& graph);

/// The hash of the graph that a checkpoint is for. Throws likewise.
uint64_t checkpoint_graph_hash(const Bytes& bytes);

}  // namespace hone
