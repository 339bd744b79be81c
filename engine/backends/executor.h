#pragma once

#include "engine/backends/exchange.h"
#include "engine/backends/runner.h"

namespace hone {

/// Runs a plan, and owns its weights, their gradients and the optimizer's moments. On the processor it allocates
/// nothing after the first step. Under a back end all those stay on the device, a call may return before its work
/// is done, and any call may throw DeviceError. In a group, every rank makes the same calls, and gets the results
/// of the whole batch.
class Executor {
 public:
  /// Throws if the plan has an obstacle, or needs more memory than the machine has.
  /// Weights that `storage` lists are rounded for the forward and backward passes as a file will store them.
  /// Updates still go to the exact values.
  explicit Executor(Plan plan, Losses losses = {}, std::vector<WeightStorage> storage = {});

  const Plan& plan() const { return *plan_; }

  /// Fills in the batch's outputs and, if the plan has an objective, its losses.
  void forward(Batch& batch) { run(batch, {losses_}); }
  /// The same, and keeps the gradient of the batch's loss. `more` says that add_gradient() is to follow.
  void differentiate(Batch& batch, bool more = false, SpareWork* spare = nullptr) {
    run(batch, {.losses = losses_, .backward = true, .exchange = more ? nullptr : exchange_.get(), .spare = spare});
  }
  /// Adds `weight` times the gradient of another batch. Its losses may be others, which need no more scratch
  /// memory.
  void add_gradient(Batch& batch, const Losses& losses, float weight) {
    run(batch, {.losses = losses, .backward = true, .adds = true, .weight = weight});
  }
  /// How many samples the gradients are from.
  int samples() const { return samples_; }

  /// Takes a step along the gradients, whose norm is first cut to `clip_norm` unless that is 0.
  void update(const Update& update, float clip_norm);
  /// Adds the parameters to PlanArray::Sum, or with `restarts` puts them there.
  void add_to_sum(bool restarts) { runner_->add_to_sum(restarts); }
  /// Returns when all work is done.
  void wait() { runner_->wait(); }

  /// An array as it is now. Call changed() after writing to it. Gradients are those of the first lane.
  std::span<float> array(PlanArray which) const;
  void changed(PlanArray which) { runner_->changed(which); }
  /// Throws if the values do not fit.
  void restore(PlanArray which, std::span<const float> values);
  std::span<float> parameters() const { return array(PlanArray::Parameters); }
  void parameters_changed() { changed(PlanArray::Parameters); }
  /// In a group, gives every rank the parameters of the first. Ranks may have found theirs with other rounding.
  void agree_on_parameters();
  /// The sum of the lanes, for one parameter.
  std::vector<float> gradient(const Parameter& parameter) const;

  /// The plan's graph with the parameters as they are now, as float32.
  Graph graph() const;
  /// Where a tensor and its gradient lie in the first lane. Under PlanRequest::keep_all, and on the processor, they
  /// last after a batch.
  const Port& port(int tensor) const { return host_->port(tensor); }

  /// Whether batches are timed operator by operator.
  void set_timing(bool timing) { timing_ = timing; }
  /// Of the last timed batch, summed over lanes.
  StepTime time(int operation) const;
  /// How many tensors and gradients the last batch has moved between a device and the host, beside its samples
  /// and their losses.
  int copies() const { return runner_->copies(); }

 private:
  void run(Batch& batch, Pass pass);
  void sum_over_ranks();
  void gather_results(Batch& batch);

  // Each refers to those before it, so they stay in place when the executor moves.
  std::unique_ptr<const Plan> plan_;
  std::unique_ptr<HostMemory> host_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Exchange> exchange_;  ///< In a group.
  std::vector<float> gathered_;
  bool summed_ = false;  ///< Whether the gradients are those of all ranks.
  Losses losses_;
  int samples_ = 0;
  bool timing_ = false;
};

}  // namespace hone
