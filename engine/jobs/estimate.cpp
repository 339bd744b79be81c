#include <algorithm>

#include "engine/jobs/bench.h"
#include "engine/jobs/prepare.h"
#include "engine/train/stepper.h"

namespace hone {

Estimate estimate(const Task& task) {
  const Training training = task.training();
  const auto trained = static_cast<double>(training.train.window_count());
  const auto validated = static_cast<double>(task.validation.window_count());
  Estimate result;
  for (const Stage& stage : task.spec.recipe.stages) {
    const Plan plan = plan_stage(training, training.graph, stage);
    PlanRequest request = with_plain_losses(plan.request);
    request.batch = std::min(request.batch, plan.lanes * plan.shard);
    const Benchmark timed = benchmark(compile(plan.graph, request), 0, 1);
    // Time is shared out by multiply-adds.
    const double per_mac = (timed.step_ms - timed.update_ms) / 1000 / request.batch /
                           static_cast<double>(plan.macs + plan.backward_macs + 1);
    request.inputs = cached_frontier(training, plan, stage);
    const Plan rest = compile(plan.graph, request);
    const double once = (trained + validated) * static_cast<double>(plan.macs - rest.macs) * per_mac;
    const double epoch = (trained * static_cast<double>(rest.macs + rest.backward_macs + 1) +
                          validated * static_cast<double>(rest.macs)) *
                             per_mac +
                         static_cast<double>(training.steps_per_epoch()) * timed.update_ms / 1000;
    // Rehearsal adds the untouched model's forward pass and a second batch. Each fold but one is a run's worth
    // more.
    const double steps = stage.method != Method::Steps ? 0 : stage.epochs * epoch * (stage.preserve > 0 ? 2.3 : 1);
    result.seconds += (once + steps) * std::max(1, task.spec.recipe.folds);

    int64_t cached = 0;
    for (const int tensor : request.inputs)
      cached += stored_floats(plan, tensor) * std::llround(trained + validated);
    // Beside the plan: the kept weights, and a second executor for validation.
    result.memory_bytes = std::max<int64_t>(
        result.memory_bytes, plan.memory_bytes + int64_t{sizeof(float)} * (cached + 4 * plan.weights));
  }
  result.memory_bytes += static_cast<int64_t>(task.train.dataset->cached_bytes + task.file.source.size());
  return result;
}

}  // namespace hone
