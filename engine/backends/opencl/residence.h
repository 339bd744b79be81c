#pragma once

#include "engine/backends/opencl/device.h"
#include "engine/backends/residence.h"

namespace hone::opencl {

std::unique_ptr<Residence> make_residence(const Device& device, const Plan& plan, const HostMemory& host);

}  // namespace hone::opencl
