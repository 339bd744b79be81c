// A run's spec.json.
#pragma once

#include "engine/setup/run_spec.h"

namespace hone {

struct StoredSpec {
  RunSpec spec;
  /// Of what the file says, whatever members a later release adds to RunSpec. The run's checkpoints carry it.
  uint64_t hash = 0;
};

/// False for a run of version 1, until it is migrated.
bool has_spec(const Path& run);
void write_spec(const Path& run, const RunSpec& spec);
/// For comparing specs within one release.
uint64_t hash_of_spec(const RunSpec& spec);
/// Throws if the file is damaged. Whether the spec fits the model is for assemble() to find.
StoredSpec read_spec(const Path& run);

}  // namespace hone
