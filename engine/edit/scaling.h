// Standardized features and targets are a help in training only: the exported file takes and gives raw values.
#pragma once

#include <span>

#include "engine/model/graph.h"

namespace hone {

/// Changes the first layer so that it takes x where it took x x scale + offset, for each feature along the last
/// axis. Throws unless that layer is dense, or a convolution without padding.
void fold_input_scaling(Graph& graph, std::span<const float> scale, std::span<const float> offset);

/// Appends a MUL and an ADD to a graph that ends in a dense layer with a bias.
void append_output_scaling(Graph& graph, std::vector<float> scale, std::vector<float> offset);
/// Moves those two operators into that layer.
void fold_output_scaling(Graph& graph);

}  // namespace hone
