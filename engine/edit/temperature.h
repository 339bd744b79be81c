#pragma once

#include "engine/model/graph.h"

namespace hone {

/// Divides a classifier's logits by `temperature`, in its last layer. A quantized one keeps its integers and gets
/// other scales, so no answer changes. Throws if the layer is rectified, or shares its weights.
void fold_temperature(Graph& graph, double temperature);

}  // namespace hone
