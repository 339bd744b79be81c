#include "engine/backends/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "engine/kernels/control_groups.h"

namespace hone {

uint64_t memory_limit(const Path& root) {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min<uint64_t>({static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                             address_space.rlim_cur, group_memory(root).value_or(UINT64_MAX)});
}

}  // namespace hone
