#pragma once

#include "engine/plan/plan.h"
#include "engine/settings/settings.h"
#include "engine/train/snapshot.h"

namespace hone {

struct Benchmark {
  double step_ms = 0;    ///< The median of forward, backward and Adam; of forward alone if nothing is trained.
  double update_ms = 0;  ///< The median of Adam's part.
  int steps = 0;
  int copies = 0;  ///< See Executor::copies().
  int64_t peak_rss_bytes = 0;
  std::vector<OperatorStatistics> operators;  ///< Mean times of a step, summed over threads.
};

/// For timing a run's plan. Made-up samples have no boxes, so each tensor gets a plain loss.
PlanRequest with_plain_losses(PlanRequest request);

/// Times steps on made-up samples for about `seconds`, and at least `least_steps` times.
Benchmark benchmark(const Plan& plan, double seconds, int least_steps);

enum class Timed { Step, NormalizedStep, Integers };

/// The training step that the settings describe, the same with restored batch norm, or only its forward pass in
/// integers. Throws if it cannot run.
Plan plan_benchmark(const Settings& settings, Timed timed);

}  // namespace hone
