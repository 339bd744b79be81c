#pragma once

#include "engine/model/model.h"

namespace hone {

/// Makes every real tensor of the first graph float32, and drops the operators that only converted storage. A
/// quantized range that is a ReLU or ReLU6 becomes that activation; for other ranges see clamp_to_ranges().
/// Tensors keep their indices. Throws, naming it, if an operator that Hone does not know works on quantized
/// tensors.
void widen_to_float(Model& model);

}  // namespace hone
