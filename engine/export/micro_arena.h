#pragma once

#include "engine/model/model.h"

namespace hone {

/// The bytes of arena that TFLite Micro's reference kernels need for the model on a 64-bit processor, with a
/// margin. A 32-bit one needs a little less, and optimized kernels may need more.
int64_t estimate_arena(const Model& model);

}  // namespace hone
