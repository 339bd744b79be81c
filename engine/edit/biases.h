#pragma once

#include "engine/model/graph.h"

namespace hone {

/// Converters merge equal constants, so layers whose biases happened to be equal share one tensor. This appends a
/// copy for each. Layers that share their filter too are one layer used twice, and stay tied. The constants of ADD
/// and MUL, and the vectors of recurrent layers, count as biases.
void untie_biases(Graph& graph);

/// Undoes untie_biases() wherever a copy still equals the tensor that it was made from in `original`.
void retie_biases(Graph& graph, const Graph& original);

/// Gives every convolution that has no bias one of zeros, as onert requires.
void add_missing_biases(Graph& graph);

}  // namespace hone
