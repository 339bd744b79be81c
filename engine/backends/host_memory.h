#pragma once

#include <array>

#include "engine/backends/batch.h"
#include "engine/backends/program.h"
#include "engine/edit/precision/weight_storage.h"
#include "engine/ops/kernel.h"

namespace hone {

/// The arrays of a plan. All but the arena are laid out like its parameters.
enum class PlanArray {
  Parameters,
  Rounded,  ///< The parameters as the operators read them. It is the same array unless some are rounded.
  FirstMoments,
  SecondMoments,
  Sum,  ///< Of the parameters over some steps.
  Gradients,
  Arena,
};

/// Work for a lane that is done while others are not. Several lanes may call it at once.
class SpareWork {
 public:
  virtual ~SpareWork() = default;
  /// Does a small piece, or returns false if none is left.
  virtual bool advance() = 0;
};

/// What is asked of one batch.
struct Pass {
  const Losses& losses;
  bool backward = false;
  bool adds = false;  ///< Whether the weights keep the gradients that they have.
  float weight = 1;
  bool timed = false;
  Exchange* exchange = nullptr;  ///< Where gradients may go as soon as they are complete.
  SpareWork* spare = nullptr;
};

/// A plan's values in the computer's own memory. Under a back end, this is a copy of what lies on the device, and
/// its parts are brought up to date only when the processor needs them.
class HostMemory {
 public:
  /// Weights that `storage` lists are rounded as a file will store them.
  HostMemory(const Plan& plan, const std::vector<Segment>& segments, const Losses& losses,
             std::vector<WeightStorage> storage);

  const Plan& plan() const { return plan_; }
  const std::vector<WeightStorage>& storage() const { return storage_; }
  /// The moments and the sum are zeros until they are first asked for. Gradients and arenas are each lane's own.
  std::span<float> array(PlanArray which, int lane = 0);
  /// Where a tensor and its gradient lie.
  const Port& port(int tensor, int lane = 0) const { return lanes_[lane].ports[tensor]; }
  std::span<StepTime> times(int lane) { return lanes_[lane].times; }

  void round_parameters();
  void take_inputs(const Shard& shard, const Batch& batch) const;
  void give_outputs(const Shard& shard, Batch& batch) const;
  /// Fills in the shard's losses and, for a backward pass, the gradients of the tensors that they read.
  void measure_losses(const Shard& shard, Batch& batch, const Pass& pass) const;

 private:
  struct LossMemory {
    Buffer scratch;
    Buffer joined;  ///< The values of joined tensors back to back, and then their gradient.
  };

  struct Lane {
    Buffer arena;
    Buffer gradients;
    std::vector<LossMemory> losses;  ///< For each thread that shares them. Only a device's lane has several.
    std::vector<StepTime> times;     ///< By operator index.
    std::vector<Port> ports;         ///< By tensor index.
  };

  void load_constant(int tensor);
  void add_lane(const Losses& losses);
  Port locate(const Lane& lane, int tensor);
  void measure_share(const Shard& shard, int part, Batch& batch, const Pass& pass) const;
  SampleLoss measure_joined(const LossFunction& loss, std::span<const Objective* const> parts, const Shard& shard,
                            const LossMemory& memory, int sample, const float* target,
                            std::optional<float> scale) const;

  const Plan& plan_;
  std::vector<const Objective*> objectives_;
  std::vector<WeightStorage> storage_;
  std::vector<Buffer> constants_;                                         ///< By tensor index.
  std::array<Buffer, static_cast<size_t>(PlanArray::Gradients)> shared_;  ///< The arrays that are no lane's own.
  std::vector<Lane> lanes_;
};

/// The factor of an objective's gradient for each sample of a batch of this size.
float gradient_scale(const Plan& plan, const Objective& objective, const Pass& pass, int samples);

}  // namespace hone
