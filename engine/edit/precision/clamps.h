#pragma once

#include "engine/edit/precision/activation_scales.h"

namespace hone {

/// Keeps the activations of `graph`, which is `quantized` widened to float32, to their quantized ranges. A MINIMUM
/// or MAXIMUM is added only where the calibration data goes well past a bound.
void clamp_to_ranges(Graph& graph, const Graph& quantized, const Calibrate& calibrate);

}  // namespace hone
