#pragma once

#include "engine/model/graph.h"

namespace hone {

/// The lowest version of an operator that has its options, for activations of this type.
int operator_version(const Graph& graph, const Operation& operation, DataType type);

}  // namespace hone
