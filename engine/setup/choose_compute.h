#pragma once

#include "engine/plan/plan.h"

namespace hone {

/// Whether the steps of this plan are to take their products in bfloat16. Throws if that is asked of a device.
bool wants_bfloat16(Compute compute, const Plan& plan, const Backend* backend);

}  // namespace hone
