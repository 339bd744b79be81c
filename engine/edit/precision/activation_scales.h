#pragma once

#include <functional>

#include "engine/kernels/bounds.h"
#include "engine/model/graph.h"

namespace hone {

/// The lowest and highest values that these tensors of the graph being edited take, on training data.
using Calibrate = std::function<std::vector<Bounds>(const std::vector<int>& tensors)>;

/// Quantizes each float32 tensor that `types` gives an integer type, by TFLite's rules: tensors that an operator
/// only moves values between share their parameters, probabilities have fixed ones, and the rest are calibrated. A
/// quantized tensor that is `moved` is calibrated again, and takes the new range if that is under half of the old.
void quantize_activations(Graph& graph, const std::vector<DataType>& types, const std::vector<bool>& moved,
                          const Calibrate& calibrate);

}  // namespace hone
