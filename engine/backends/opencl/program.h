#pragma once

#include "engine/backends/opencl/steps.h"

namespace hone::opencl {

/// `slot_of` says where a tensor lies. The queue and the plan outlive the result.
std::unique_ptr<Program> load_program(Queue& queue, const Plan& plan, const Segment& segment,
                                      const std::function<Slot(int tensor)>& slot_of,
                                      const std::function<Tiling()>& tiling);

}  // namespace hone::opencl
