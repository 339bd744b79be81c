// Looking inside a model, for the user. None of this is on the path of an ordinary step.
#pragma once

#include "engine/backends/executor.h"
#include "engine/train/examples.h"
#include "engine/train/snapshot.h"

namespace hone {

/// One operator's tensors for one sample of the dataset, with gradients for training the given operators.
Inspection inspect(const Graph& graph, const Objective& objective, const std::vector<int>& trainable,
                   const Examples& examples, int operation, int sample);

/// In a sentence, where a sample whose loss is not finite first goes wrong.
std::string explain_divergence(const Graph& graph, const Objective& objective, const Examples& examples, int sample,
                               const std::optional<Random>& random);

/// For each operator that ran, after a timed step. `before` are the parameters before that step.
std::vector<OperatorStatistics> collect_statistics(const Executor& executor, std::span<const float> before);

}  // namespace hone
