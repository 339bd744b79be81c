#pragma once

#include "engine/edit/weight_storage.h"
#include "engine/ops/kernel.h"
#include "engine/train/batch.h"

namespace hone {

/// Runs a plan. It owns the weights and all working memory, and allocates nothing once it is built.
class Executor {
 public:
  /// Throws if the plan has an obstacle, or needs more memory than the machine has.
  /// The passes see parameters that are among `storage` as they will be stored, and updates go to the exact ones.
  explicit Executor(Plan plan, std::vector<float> class_weights = {}, std::vector<WeightStorage> storage = {});

  const Plan& plan() const { return plan_; }
  /// One for each of objectives().
  const std::vector<LossFunction>& losses() const { return losses_; }

  /// Fills in the batch's outputs and, if the plan has an objective, its losses.
  void forward(Batch& batch) { run(batch, false); }
  /// The same, and leaves in each lane its part of the gradient of the batch's loss.
  void differentiate(Batch& batch) { run(batch, true); }

  /// All parameters, laid out as the plan says. Call parameters_changed() after writing to them.
  std::span<float> parameters() const { return parameters_.span(); }
  void parameters_changed() { pack(false); }
  /// The gradients of the lanes that the last batch used, in the same layout.
  std::span<float* const> lane_gradients() const { return std::span(gradients_).first(used_lanes_); }
  /// The sum of the lanes, for one parameter.
  std::vector<float> gradient(const Parameter& parameter) const;
  /// The plan's graph with the parameters as they are now, as float32.
  Graph graph() const;

  /// After a batch, under PlanRequest::keep_all: a tensor's values and gradient for the first sample of its shard.
  TensorView view(int tensor) const;

  struct Time {
    double forward_ms = 0;
    double backward_ms = 0;
  };
  /// Whether batches are timed operator by operator.
  void set_timing(bool timing) { timing_ = timing; }
  /// Of the last timed batch, summed over lanes.
  Time time(int operation) const;

 private:
  /// One operator's arguments in one lane.
  struct Site {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    Time time;
  };
  struct Lane {
    Buffer arena;
    Buffer gradients;
    Buffer scratch;
    std::vector<Site> sites;  ///< By operator index.
  };

  void build_lane(Lane& lane);
  Port port(const Lane& lane, int tensor) const;
  void round_parameters();
  void pack(bool frozen_too);
  void run(Batch& batch, bool backward);
  void run_shard(Lane& lane, Batch& batch, int first, int samples, bool backward, bool first_shard);
  void measure_losses(Lane& lane, Batch& batch, int first, int samples, bool backward);
  void run_step(Lane& lane, int operation, int samples, bool backward);

  Plan plan_;
  std::vector<LossFunction> losses_;
  std::vector<std::unique_ptr<Kernel>> kernels_;  ///< By operator index; null for those that do no work.
  std::vector<Buffer> packed_;
  std::vector<Buffer> constants_;             ///< By tensor index.
  std::vector<std::optional<Bounds>> gates_;  ///< By tensor index.
  Buffer parameters_;
  std::vector<WeightStorage> storage_;
  Buffer rounded_;  ///< Laid out like the parameters. Empty without storage.
  std::vector<Lane> lanes_;
  std::vector<float*> gradients_;
  int used_lanes_ = 0;
  bool timing_ = false;
};

}  // namespace hone
