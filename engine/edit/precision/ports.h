#pragma once

#include "engine/model/model.h"

namespace hone {

/// Gives the real inputs and outputs of the first graph this type, Float32, Int8 or UInt8, by adding, changing or
/// removing the QUANTIZE or DEQUANTIZE next to each. Throws if one is to be an integer and has only floats beside
/// it.
void set_port_types(Model& model, DataType type);

}  // namespace hone
