#pragma once

#include <atomic>
#include <mutex>

#include "engine/backends/group.h"
#include "engine/backends/host_memory.h"

namespace hone {

/// Sums the weights' gradients over a group's ranks, into the first lane. It goes in buckets, from the last layers
/// to the first, so that the early ones travel while the backward pass is still under way.
class Exchange {
 public:
  Exchange(HostMemory& host, Group& group);

  /// Before a pass in which so many lanes will call reached().
  void expect(int lanes);
  /// From each lane's thread, in its last shard, after the backward step of an operator.
  void reached(int lane, int operation);
  /// Sends what is left of so many lanes, and waits for all sums.
  void finish(int lanes);

 private:
  struct Bucket {
    int64_t begin = 0;
    int64_t end = 0;
    int steps = 0;  ///< Of the backward pass, after which it is complete.
  };

  void send_next(int lanes);

  HostMemory& host_;
  Group& group_;
  std::vector<Bucket> buckets_;
  std::vector<int> steps_after_;              ///< By operator index.
  std::vector<std::atomic<int>> steps_done_;  ///< By lane.
  int lanes_ = 0;
  std::mutex mutex_;  ///< Guards the group, and the count below.
  size_t sent_ = 0;
};

}  // namespace hone
