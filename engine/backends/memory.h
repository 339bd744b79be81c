#pragma once

#include "engine/format/file.h"

namespace hone {

/// The most bytes that this process may use: the least of the machine's memory and the limits of its address space
/// and its control groups. The system's /proc and /sys lie in `root`.
uint64_t memory_limit(const Path& root = "/");

}  // namespace hone
