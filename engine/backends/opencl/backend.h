#pragma once

#include <optional>
#include <vector>

#include "engine/plan/backend.h"

namespace hone::opencl {

/// Overrules what a device would choose for itself, so that every path can be checked on any device.
struct Overrides {
  std::optional<int> tiling;  ///< An index below kTilings.
  std::optional<bool> clblast;
  std::optional<bool> caches_programs;
};
inline constexpr int kTilings = 4;

/// One for each device of each driver that can compile and run Hone's kernels. None without a driver.
std::vector<std::unique_ptr<Backend>> list_backends(const Overrides& overrides = {});

}  // namespace hone::opencl
