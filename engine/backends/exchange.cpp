#include "engine/backends/exchange.h"

#include <algorithm>

#include "engine/kernels/rows.h"

namespace hone {

Exchange::Exchange(HostMemory& host, Group& group)
    : host_(host), group_(group), steps_after_(host.plan().steps.size()), steps_done_(host.plan().lanes) {
  // Large enough that a message's latency does not count.
  constexpr int64_t kBucketFloats = 256 << 10;
  const Plan& plan = host.plan();
  std::vector<int> complete_after(plan.parameters.size());
  for (int step = 0; step < std::ssize(plan.backward); ++step) {
    steps_after_[plan.backward[step]] = step + 1;
    for (const int tensor : plan.graph.operations[plan.backward[step]].inputs) {
      if (tensor != kNone && plan.values[tensor].parameter != kNone)
        complete_after[plan.values[tensor].parameter] = step + 1;
    }
  }
  Bucket bucket{plan.weight_floats, plan.weight_floats};
  for (size_t index = plan.parameters.size(); index-- > 0;) {
    if (plan.parameters[index].offset >= plan.weight_floats) continue;
    bucket.begin = plan.parameters[index].offset;
    bucket.steps = std::max(bucket.steps, complete_after[index]);
    if (bucket.end - bucket.begin < kBucketFloats && index > 0) continue;
    buckets_.push_back(bucket);
    bucket.end = bucket.begin;
  }
  if (plan.parameter_floats > plan.weight_floats)
    buckets_.push_back({plan.weight_floats, plan.parameter_floats, INT32_MAX});
}

void Exchange::expect(int lanes) {
  lanes_ = lanes;
  for (std::atomic<int>& steps : steps_done_) steps = 0;
}

void Exchange::reached(int lane, int operation) {
  steps_done_[lane] = steps_after_[operation];
  // What another lane is in the way of now is sent a step later.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  int steps = INT32_MAX;
  for (int other = 0; other < lanes_; ++other) steps = std::min<int>(steps, steps_done_[other]);
  while (sent_ < buckets_.size() && buckets_[sent_].steps <= steps) send_next(lanes_);
  group_.advance_sums();
}

void Exchange::finish(int lanes) {
  while (sent_ < buckets_.size()) send_next(lanes);
  group_.finish_sums();
  sent_ = 0;
}

void Exchange::send_next(int lanes) {
  const Bucket& bucket = buckets_[sent_++];
  const auto part = [&](int lane) {
    return host_.array(PlanArray::Gradients, lane).subspan(bucket.begin, bucket.end - bucket.begin);
  };
  for (int lane = 1; lane < lanes; ++lane) {
    scale_into(part(lane).data(), 1, part(0).data(), bucket.end - bucket.begin, true);
    std::ranges::fill(part(lane), 0.0F);
  }
  group_.start_sum(part(0));
}

}  // namespace hone
