// Standardized features and targets are a help in training only: the exported file takes and gives raw values.
#pragma once

#include <set>
#include <span>

#include "engine/kernels/bounds.h"
#include "engine/model/graph.h"

namespace hone {

/// Changes the first layer so that it takes x where it took x x scale + offset, for each feature along the last
/// axis. Throws unless that layer is dense, or a convolution without padding.
void fold_input_scaling(Graph& graph, std::span<const float> scale, std::span<const float> offset);

/// For a float32 graph that is about to be quantized, and whose first input has columns of these ranges along its
/// last axis. If they differ too much to share a scale, returns the outputs of the operators that must stay float
/// to even them out: the graph's own first arithmetic, or else a new SUB and MUL that its first layer makes up for.
std::set<int> even_out_columns(Graph& graph, std::span<const Bounds> columns);

/// Appends a MUL and an ADD to a graph that ends in a dense layer with a bias.
void append_output_scaling(Graph& graph, std::vector<float> scale, std::vector<float> offset);
/// Moves those two operators into that layer.
void fold_output_scaling(Graph& graph);

}  // namespace hone
