#pragma once

#include <span>
#include <string_view>

#include "engine/plan/backend.h"

namespace hone {

/// Every device but the processor. The first call loads their drivers.
std::span<const Backend* const> all_backends();

/// By a word of --device. Null for "cpu" and "auto", for which no driver is loaded. "opencl" is the first GPU, or
/// else the first device. Throws if there is no such device.
const Backend* find_backend(std::string_view id);

/// Whether find_backend() would not throw.
bool has_device(std::string_view id);

}  // namespace hone
