#include "engine/backends/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace hone {

uint64_t memory_limit(const Path& root) {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  uint64_t least = std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), address_space.rlim_cur);

  // A line is "0::/group" or, under version 1 of control groups, "4:memory:/group". Each group above also binds.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controller, group;
       getline(groups, number, ':') && getline(groups, controller, ':') && getline(groups, group);) {
    if (!controller.empty() && controller != "memory") continue;
    Path folder = root / "sys/fs/cgroup" / controller;
    for (const Path& part : Path("." + group)) {
      std::ifstream file((folder /= part) / (controller.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (uint64_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace hone
