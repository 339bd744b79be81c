#pragma once

#include <cstddef>

namespace hone {

class Backend;
class Group;

/// What a job may use of the computer. It changes results by rounding at most, so a run does not depend on it.
struct Machine {
  int threads = 1;
  size_t cache_bytes = 0;            ///< For decoded samples, and as many again for the outputs of frozen layers.
  const Backend* backend = nullptr;  ///< Null: the processor.
  /// Whether Hone may move a run to a GPU, and back if that fails.
  bool chooses_device = false;
  Group* group = nullptr;  ///< The ranks that share the steps and the validation. Only a Training has one.
};

}  // namespace hone
