#pragma once

#include <memory>
#include <span>

#include "engine/plan/plan.h"

namespace hone {

class Exchange;

/// Consecutive steps of a plan that run in one place. Views do no work, and are in no segment. An activation is
/// listed as its Value::root, which holds the memory.
struct Segment {
  bool on_device = false;
  std::vector<int> forward;    ///< Operator indices, in the order that they run.
  std::vector<int> backward;   ///< Those of them that have a backward step, in its order.
  std::vector<int> inputs;     ///< The activations that it reads, and does not compute.
  std::vector<int> outputs;    ///< The activations that it computes for a later segment, a loss or the caller.
  std::vector<int> constants;  ///< The weights and other constants that it reads.
};

/// Gives each step to the plan's back end, or to the processor if there is none or it lacks that step.
std::vector<Segment> cut_into_segments(const Plan& plan);

/// The share of the plan's multiply-adds, forward and backward, that its back end takes.
double device_share(const Plan& plan);

struct StepTime {
  double forward_ms = 0;
  double backward_ms = 0;
};

/// The samples that one lane takes through the plan at once. Several lanes call a Program at the same time.
struct Shard {
  int lane = 0;
  int start = 0;  ///< The place of its first sample in the batch.
  int samples = 1;
  int threads = 1;  ///< That this call may use.
  /// Whether it is the lane's first of the batch. Later shards add to the weights' gradients.
  bool first = true;
  std::span<StepTime> times;     ///< By operator index, to add to. Empty unless the batch is timed.
  Exchange* exchange = nullptr;  ///< To tell after each backward step. Only a lane's last shard may have one.

  /// On a device, a shard holds `count` of the batch's `groups`, from number `first`. See PlanRequest::norm_group.
  struct Groups {
    int batch = 1;
    int groups = 1;
    int first = 0;
    int count = 1;
  } groups;
};

/// Whether the gradient of an operator's input holds a term when that operator's backward step begins.
inline bool accumulates(const Plan& plan, int operation, size_t slot, const Shard& shard) {
  const int tensor = plan.graph.operations[operation].inputs[slot];
  return plan.steps[operation].flows[slot] == Flow::Accumulate ||
         (!shard.first && tensor != kNone && plan.values[tensor].constant);
}

/// A segment, ready to run on the memory of its own side.
class Program {
 public:
  virtual ~Program() = default;

  /// Called when constants have changed: all of them at first, and the trained ones after each update.
  virtual void load_weights(bool /*frozen_too*/) {}
  virtual void forward(const Shard& shard) = 0;
  /// Reads the gradients of the outputs. Writes or adds to those of the inputs and weights, as Step::flows says.
  virtual void backward(const Shard& shard) = 0;
};

}  // namespace hone
