// Puts back the batch norm that a converter folded into each convolution, and folds it away again.
//
// The restored operators and their tensors are appended, so every index of the graph keeps its meaning.
#pragma once

#include <vector>

#include "engine/plan/plan.h"

namespace hone {

/// The samples over which the default recipes take a batch norm's statistics.
inline constexpr int kNormGroup = 16;

/// Those of the operators that can get a batch norm: convolutions over several positions, with a filter and a bias
/// of their own.
std::vector<int> normalizable(const Plan& plan, const std::vector<int>& operators);

/// Gives each of those, but for `except`, a BATCH_NORM that takes over its bias and its activation, and scales its
/// filters to length 1. The graph computes what it did. Returns `trainable` with the new operators.
std::vector<int> restore_batch_norm(Graph& graph, std::vector<int> trainable, const std::vector<int>& except = {});

/// The restored operators of a graph.
std::vector<int> restored_operators(const Graph& graph);

/// Sets a restored operator's estimates, a row of means and a row of variances of its input. Its gain and shift
/// change so that the graph computes what it did.
void set_estimates(Graph& graph, int operation, std::vector<float> estimates);

/// `before`, the graph that `restored` was made from, with the weights that compute what `restored` does.
Graph fold_batch_norm(const Graph& restored, Graph before);

}  // namespace hone
