#pragma once

#include "engine/edit/precision/weight_storage.h"
#include "engine/plan/plan.h"

namespace hone {

/// Stores those of these filters that are float32, and the biases of integer layers whose own values or scales have
/// changed since the graph was planned.
void store_layers(Graph& graph, const Plan& plan, const std::vector<WeightStorage>& filters);

}  // namespace hone
