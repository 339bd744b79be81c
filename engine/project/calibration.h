// Measurements of activations, for export in 8 bits.
#pragma once

#include "engine/kernels/bounds.h"
#include "engine/project/export.h"

namespace hone {

/// The lowest and highest values of tensors of `graph`, which takes raw values, on up to 300 training samples.
std::vector<Bounds> measure_ranges(const Task& task, const Graph& graph, const std::vector<int>& tensors,
                                   const Progress& progress);

/// On a few of the examples, for each operator of `trained` whose output `written` has under the same name.
std::vector<LayerError> measure_layer_errors(const Task& task, const Graph& trained, const Graph& written,
                                             Examples examples);

}  // namespace hone
