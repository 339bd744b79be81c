// An operator's code for OpenCL. Each file in steps/ has that of one family.
#pragma once

#include <functional>

#include "engine/backends/opencl/products.h"
#include "engine/backends/opencl/sums.h"
#include "engine/backends/program.h"
#include "engine/ops/meaning.h"

namespace hone::opencl {

/// One tensor during a call, as a Port is on the processor.
struct Slot {
  View values;
  View gradient;   ///< Empty where none is wanted.
  int stride = 0;  ///< Values in a sample; 0 for a constant.
  int size = 0;
  bool adds = false;  ///< Whether the gradient already holds a term.
};

struct StepCall {
  Queue& queue;
  std::span<const Slot> inputs;  ///< At least three, with empty ones for those that were left out.
  std::span<const Slot> outputs;
  const Shard& shard;
  Finish how;  ///< The operator's fused rectifier, and the range and steps of a quantized output.

  int samples() const { return shard.samples; }
  Bounds bounds() const { return {how.low, how.high}; }
};

/// What a step is made from. The meaning has validated everything.
struct StepSource {
  const Node& node;
  const Meaning& meaning;
  const Plan& plan;
  Queue& queue;
  const std::function<Tiling()>& tiling;
};

class DeviceStep {
 public:
  virtual ~DeviceStep() = default;

  /// Stores the output as the call's `how` says.
  virtual void forward(const StepCall& call) const = 0;
  virtual void backward(const StepCall& call) const = 0;
  /// Whether backward() takes the output's gradient through the bounds itself. Otherwise that is done for it.
  virtual bool masks() const { return false; }
};

using StepMaker = std::unique_ptr<DeviceStep> (*)(const StepSource&);
using StepMakers = std::map<std::string_view, StepMaker>;

template <class Code>
std::unique_ptr<DeviceStep> make_step(const StepSource& source) {
  return std::make_unique<Code>(source);
}

// By the operator's type.
StepMakers batch_norm_steps();
StepMakers convolution_steps();
StepMakers elementwise_steps();
StepMakers matmul_steps();
StepMakers resampling_steps();
StepMakers softmax_steps();
/// For any operator whose meaning lists moves.
std::unique_ptr<DeviceStep> make_moving_step(const StepSource& source);

/// See Backend::obstacle().
std::string step_obstacle(const Plan& plan, int operation);
/// For an operator without an obstacle.
std::unique_ptr<DeviceStep> load_step(const StepSource& source);

/// The work-items that share a row of classes in classes.cl.
inline int lanes_for(int classes) { return classes > 32 ? kGroupSize : 1; }

}  // namespace hone::opencl
