#pragma once

#include "engine/model/progress.h"
#include "engine/train/examples.h"

namespace hone {

/// Sets the estimates of every restored batch norm to the statistics of its input on some of the examples,
/// augmented if `random` is given. The graph computes what it did.
void measure_estimates(Graph& graph, const Examples& examples, const std::optional<Random>& random, int threads,
                       const Progress& progress);

}  // namespace hone
