// From a trained graph, whose changed tensors are float32, to the storage of a file.
#pragma once

#include "engine/edit/precision/activation_scales.h"
#include "engine/model/model.h"

namespace hone {

/// Stores what training changed the way `original` stores it. All else keeps its bytes, and the inputs and outputs
/// their parameters, unless an output is new.
void store_like(Model& model, const Graph& original, const Calibrate& calibrate);

/// Stores the weights of a float32 graph as float16, each behind a DEQUANTIZE.
void store_as_float16(Graph& graph);

bool has_activations(const Graph& graph, DataType type);

}  // namespace hone
