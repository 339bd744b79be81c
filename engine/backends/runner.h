#pragma once

#include "engine/backends/host_memory.h"
#include "engine/kernels/update.h"

namespace hone {

/// After each update, a running estimate moves so much of the way to what the last batch measured.
inline constexpr float kEstimateShare = 0.1F;

/// Does an executor's work: on the processor's lanes, or on a device. See Executor for what the functions do.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual void run(Batch& batch, const Pass& pass) = 0;
  /// `samples` is how many the gradients are from.
  virtual void update(Update update, float clip_norm, int samples) = 0;
  virtual void add_to_sum(bool restarts) = 0;

  /// Brings the host's copy of an array up to date.
  virtual void fetch(PlanArray /*which*/) {}
  /// Takes over the host's copy.
  virtual void changed(PlanArray which) = 0;
  /// How many lanes hold a part of the last batch's gradients and times.
  virtual int used_lanes() const = 0;
  virtual void wait() {}
  virtual int copies() const { return 0; }
};

/// The host's memory outlives each.
std::unique_ptr<Runner> run_on_lanes(HostMemory& host, const std::vector<Segment>& segments);
std::unique_ptr<Runner> run_on_device(HostMemory& host, std::vector<Segment> segments);

/// A segment as each operator's own kernel runs it, directly on the host's memory.
std::unique_ptr<Program> load_on_processor(HostMemory& host, const Segment& segment);

}  // namespace hone
