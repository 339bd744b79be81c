#include "engine/kernels/threads.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

namespace hone {

int default_threads() { return tbb::info::default_concurrency(); }

void run_with_threads(int threads, const std::function<void()>& work) {
  std::optional<tbb::global_control> more;
  if (threads > default_threads()) more.emplace(tbb::global_control::max_allowed_parallelism, threads);
  if (threads == tbb::this_task_arena::max_concurrency()) return work();
  tbb::task_arena(threads).execute(work);
}

void parallel_for(int count, const std::function<void(int)>& work) { tbb::parallel_for(0, count, work); }

}  // namespace hone
