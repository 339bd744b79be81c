// What is worth keeping for a device and its driver: compiled programs, and the results of timings. It lies in
// ~/.cache/hone/devices, and may be deleted at any time.
#pragma once

#include <optional>

#include "engine/model/bytes.h"
#include "engine/plan/backend.h"

namespace hone {

/// Nothing if there is no such entry, or it is damaged.
std::optional<Bytes> recall(const DeviceFacts& device, std::string_view key);
/// A cache that cannot be written is no error.
void remember(const DeviceFacts& device, std::string_view key, const Bytes& value);

}  // namespace hone
