// From a trained graph, whose changed tensors are float32, to the storage of a file.
#pragma once

#include "engine/edit/activation_scales.h"
#include "engine/model/model.h"

namespace hone {

/// Stores what training changed the way `original` stores it. All else keeps its bytes, and the inputs and outputs
/// their parameters, unless an output is new.
void store_like(Model& model, const Graph& original, const Calibrate& calibrate);

/// Stores the weights of a float32 graph as float16, each behind a DEQUANTIZE.
void store_as_float16(Graph& graph);

/// Makes a float32 graph full-integer. Its inputs and outputs stay float32. Throws, naming it, for an operator that
/// Hone does not quantize.
void store_as_int8(Model& model, const Calibrate& calibrate);

bool has_int8_activations(const Graph& graph);

}  // namespace hone
