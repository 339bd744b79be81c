#include "engine/kernels/control_groups.h"

#include <algorithm>
#include <fstream>
#include <vector>

namespace hone {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> group_folders(const fs::path& root, const std::string& wanted) {
  std::vector<fs::path> folders;
  // A line is "0::/group" or, under version 1 of control groups, "4:cpu,cpuacct:/group".
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       getline(groups, number, ':') && getline(groups, controllers, ':') && getline(groups, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + wanted + ",") == std::string::npos) continue;
    fs::path folder = root / "sys/fs/cgroup" / (controllers.empty() ? "" : wanted);
    for (const fs::path& part : fs::path("." + group)) folders.push_back(folder /= part);
  }
  return folders;
}

}  // namespace

std::optional<uint64_t> group_memory(const fs::path& root) {
  std::optional<uint64_t> least;
  for (const fs::path& folder : group_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (uint64_t limit = 0; std::ifstream(folder / name) >> limit) least = std::min(least.value_or(limit), limit);
    }
  }
  return least;
}

std::optional<double> group_cores(const fs::path& root) {
  std::optional<double> least;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    double quota = 0, period = 0;
    const bool read = std::ifstream(folder / "cpu.max") >> quota >> period ||
                      (std::ifstream(folder / "cpu.cfs_quota_us") >> quota &&
                       std::ifstream(folder / "cpu.cfs_period_us") >> period);
    if (read && quota > 0 && period > 0) least = std::min(least.value_or(quota / period), quota / period);
  }
  return least;
}

}  // namespace hone
