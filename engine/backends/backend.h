// The seam between a plan and the hardware that runs it. docs/architecture.md shows how to add a back end.
#pragma once

#include <memory>

#include "engine/ops/kernel.h"
#include "engine/plan/plan.h"

namespace hone {

/// Consecutive steps of a plan that one back end runs. Views do no work, and are in no segment. An activation is
/// listed as its Value::root, which holds the memory.
struct Segment {
  const Backend* backend = nullptr;
  std::vector<int> forward;    ///< Operator indices, in the order that they run.
  std::vector<int> backward;   ///< Those of them that have a backward step, in its order.
  std::vector<int> inputs;     ///< The activations that it reads, and does not compute.
  std::vector<int> outputs;    ///< The activations that it computes for a later segment, a loss or the caller.
  std::vector<int> constants;  ///< The weights and other constants that it reads.
};

/// The executor's memory for one lane. It stays in place for as long as a Program lives.
struct LaneMemory {
  std::vector<Port> ports;  ///< By tensor index.
  float* arena = nullptr;   ///< Where the places of the plan count from.
};

struct StepTime {
  double forward_ms = 0;
  double backward_ms = 0;
};

/// The samples that one lane takes through the plan at once. Several lanes call a Program at the same time.
struct Shard {
  int lane = 0;
  int samples = 1;
  int threads = 1;  ///< That this call may use.
  /// Whether it is the lane's first of the batch. Later shards add to the weights' gradients.
  bool first = true;
  std::span<StepTime> times;  ///< By operator index, to add to. Empty unless the batch is timed.
};

/// A segment, ready to run. A back end with memory of its own copies only what the segment lists.
class Program {
 public:
  virtual ~Program() = default;

  /// Takes the constants from the lanes' memory: all of them at first, and the trained ones after each update.
  virtual void load_weights(bool frozen_too) = 0;
  /// Reads the segment's inputs from the lane's memory, and writes its outputs there.
  virtual void forward(const Shard& shard) = 0;
  /// Reads the gradients of the outputs. Writes or adds to those of the inputs and weights, as Step::flows says.
  virtual void backward(const Shard& shard) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  /// Whether it can run this step of the plan, and its backward step if the plan has one.
  virtual bool supports(const Plan& plan, int operation) const = 0;
  /// The plan and the lanes outlive the program.
  virtual std::unique_ptr<Program> load(const Plan& plan, const Segment& segment,
                                        std::span<const LaneMemory> lanes) const = 0;
};

/// The back end that supports every step.
const Backend& processor();
/// The processor, and then the others.
std::span<const Backend* const> all_backends();

/// Gives each step to the back end that the plan's request names, or to the processor if that one lacks it.
std::vector<Segment> cut_into_segments(const Plan& plan);

}  // namespace hone
