#pragma once

#include "engine/backends/backend.h"
#include "engine/backends/batch.h"
#include "engine/edit/precision/weight_storage.h"

namespace hone {

/// Runs a plan: deals a batch to the lanes, and takes each shard through the plan's segments and its losses. It
/// owns the weights and the lanes' memory, and allocates nothing once it is built.
class Executor {
 public:
  /// Throws if the plan has an obstacle, or needs more memory than the machine has.
  /// Weights that `storage` lists are rounded for the forward and backward passes as a file will store them.
  /// Updates still go to the exact values.
  explicit Executor(Plan plan, Losses losses = {}, std::vector<WeightStorage> storage = {});

  const Plan& plan() const { return *plan_; }

  /// Fills in the batch's outputs and, if the plan has an objective, its losses.
  void forward(Batch& batch) { run(batch, {losses_}); }
  /// The same, and leaves in each lane its part of the gradient of the batch's loss.
  void differentiate(Batch& batch) { run(batch, {.losses = losses_, .backward = true}); }

  /// Adds `weight` times the gradient of another batch. Its losses may be others, which need no more scratch
  /// memory.
  void add_gradient(Batch& batch, const Losses& losses, float weight) {
    run(batch, {.losses = losses, .backward = true, .adds = true, .weight = weight});
  }

  /// How many samples the lanes' gradients are from.
  int samples() const { return samples_; }

  /// All parameters, laid out as the plan says. Call parameters_changed() after writing to them.
  std::span<float> parameters() const { return parameters_.span(); }
  void parameters_changed() { load_weights(false); }
  /// The gradients of the lanes that the last batch used, in the same layout.
  std::span<float* const> lane_gradients() const { return std::span(gradients_).first(used_lanes_); }
  /// The sum of the lanes, for one parameter.
  std::vector<float> gradient(const Parameter& parameter) const;

  /// The plan's graph with the parameters as they are now, as float32.
  Graph graph() const;
  /// Where a tensor and its gradient lie in the first lane. Under PlanRequest::keep_all, they last after a batch.
  const Port& port(int tensor) const { return memory_.front().ports[tensor]; }

  /// Whether batches are timed operator by operator.
  void set_timing(bool timing) { timing_ = timing; }
  /// Of the last timed batch, summed over lanes.
  StepTime time(int operation) const;

 private:
  struct Lane {
    Buffer arena;
    Buffer gradients;
    Buffer loss_scratch;
    Buffer joined;                ///< The values of joined tensors back to back, and then their gradient.
    std::vector<StepTime> times;  ///< By operator index.
  };

  struct Pass {
    const Losses& losses;
    bool backward = false;
    bool adds = false;  ///< Whether the lanes keep the gradients that they have.
    float weight = 1;
  };

  void load_constant(int tensor);
  void add_lane();
  Port locate(const Lane& lane, int tensor) const;
  void round_parameters();
  void load_weights(bool frozen_too);
  void run(Batch& batch, const Pass& pass);
  /// `first` is the place in the batch of the shard's first sample.
  void run_shard(const Shard& shard, Batch& batch, int first, const Pass& pass);
  SampleLoss measure_joined(const LossFunction& loss, std::span<const Objective* const> parts, const Shard& shard,
                            int sample, const float* target, std::optional<float> scale) const;
  void measure_losses(const Shard& shard, Batch& batch, int first, const Pass& pass);

  std::unique_ptr<const Plan> plan_;  ///< Programs refer to it, so it stays in place when the executor moves.
  Losses losses_;
  std::vector<const Objective*> objectives_;
  std::vector<WeightStorage> storage_;
  std::vector<Buffer> constants_;  ///< By tensor index.
  Buffer parameters_;
  Buffer rounded_;  ///< Laid out like the parameters. Empty without storage.
  std::vector<Lane> lanes_;
  std::vector<LaneMemory> memory_;
  std::vector<float*> gradients_;
  std::vector<std::unique_ptr<Program>> programs_;
  int used_lanes_ = 0;
  int samples_ = 0;
  bool timing_ = false;
};

}  // namespace hone
