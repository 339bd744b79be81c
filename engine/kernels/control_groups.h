// The limits that a container or a job scheduler sets, through Linux's control groups.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace hone {

/// Each gives the tightest limit of this program's group and those above it, as found under `root`.
std::optional<uint64_t> group_memory(const std::filesystem::path& root = "/");
std::optional<double> group_cores(const std::filesystem::path& root = "/");

}  // namespace hone
