#pragma once

#include <functional>

namespace hone {

/// The cores that this program may use.
int default_threads();

/// Runs `work`, and all the parallel work that it starts, on so many threads.
void run_with_threads(int threads, const std::function<void()>& work);

/// Calls `work(i)` for each i below `count`, in parallel and in no fixed order.
void parallel_for(int count, const std::function<void(int)>& work);

}  // namespace hone
