#include "engine/kernels/threads.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/kernels/control_groups.h"

namespace hone {

int default_threads() {
  // Threads past a quota are stopped in turn, and the others then wait for them.
  static const double quota = std::max(1.0, std::round(group_cores().value_or(INFINITY)));
  return static_cast<int>(std::min<double>(quota, tbb::info::default_concurrency()));
}

void run_with_threads(int threads, const std::function<void()>& work) {
  std::optional<tbb::global_control> more;
  if (threads > tbb::info::default_concurrency())
    more.emplace(tbb::global_control::max_allowed_parallelism, threads);
  if (threads == tbb::this_task_arena::max_concurrency()) return work();
  tbb::task_arena(threads).execute(work);
}

void parallel_for(int count, const std::function<void(int)>& work) { tbb::parallel_for(0, count, work); }

}  // namespace hone
