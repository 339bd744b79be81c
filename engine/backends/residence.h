#pragma once

#include "engine/backends/host_memory.h"
#include "engine/kernels/update.h"
#include "engine/model/error.h"

namespace hone {

/// A device has failed, and whatever lay on it is lost. The message is the cause, and then the remedy.
struct DeviceError : Error {
  explicit DeviceError(std::string cause);
  std::string cause;  ///< It names the device.
};

/// One sample's sums for one objective.
struct LossSums {
  float loss;
  float right;   ///< Answers that are right,
  float judged;  ///< of so many.
};

/// A plan's arrays on a device, and all the work on them. They start as zeros, but for the arena, and have the
/// layout of the host's. Work is done in the order of the calls, which may return before it is. Any call may throw
/// DeviceError.
class Residence {
 public:
  virtual ~Residence() = default;

  /// Both return when the host's memory is free again. `at` counts floats.
  virtual void write(PlanArray which, int64_t at, std::span<const float> values) = 0;
  virtual void read(PlanArray which, int64_t at, std::span<float> values) = 0;
  virtual void wait() = 0;

  /// Makes a segment ready, with the frozen constants of the host.
  virtual std::unique_ptr<Program> load(const Segment& segment) = 0;

  /// Sends a batch's inputs and perhaps its targets. This need not wait for earlier work: the caller has seen to it
  /// that whatever read the last batch is done.
  virtual void send(const Batch& batch, bool with_targets) = 0;
  /// Puts a shard of that batch in the places of the plan's inputs.
  virtual void take_inputs(const Shard& shard) = 0;
  /// For an objective, by its index, whose target starts at `target_at` in each sample's. With `scale`, also writes
  /// the gradient.
  virtual void measure_loss(size_t objective, const LossFormula& formula, int64_t target_at, const Shard& shard,
                            std::optional<float> scale) = 0;
  /// Asks for the losses that were measured so far. Work that is given after this does not delay them.
  virtual void request_losses() = 0;
  /// For each objective, those of the plan's batch.
  virtual std::span<const LossSums> await_losses() = 0;

  /// See Runner.
  virtual void update(const Update& update, float clip_norm, int samples) = 0;
  virtual void add_to_sum(bool restarts) = 0;
  virtual void round_parameters() = 0;
};

}  // namespace hone
