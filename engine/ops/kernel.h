// An operator's code for the processor.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/kernels/channels.h"
#include "engine/ops/meaning.h"

namespace hone {

/// One tensor during a call. Its samples lie back to back; a constant has one set of values for all of them.
/// Unless it is in bytes, every value is a float, also an index or a truth value.
struct Port {
  float* values = nullptr;
  float* gradient = nullptr;  ///< Null where none is wanted.
  int64_t stride = 0;         ///< Values in a sample; 0 for a constant.
  int64_t size = 0;           ///< Values in a sample, or in the constant.
  bool accumulate = false;    ///< Whether `gradient` already holds a term.
  /// Set for a gated tensor: its one consumer writes the gradient over the values, and zeroes it wherever a value
  /// lay outside these bounds, which are those of the producer's activation.
  std::optional<Bounds> gate;
  bool in_bytes = false;  ///< See Value::in_bytes.
  /// Set for a tensor with Value::mapped. `values` are then those of its producer's input, and go through this.
  std::optional<ChannelMap> map;

  float* at(int sample) const { return values + sample * stride; }
  float* gradient_at(int sample) const { return gradient + sample * stride; }
};

struct Call {
  std::span<const Port> inputs;
  std::span<const Port> outputs;
  int samples = 1;
  int threads = 1;  ///< More than 1 when there are fewer samples than threads.
  float* scratch = nullptr;
  const float* packed = nullptr;
  /// Set where the call is for some rows of one sample. The ports then hold those rows, and this is their window.
  const Window* strip = nullptr;
};

/// Computes one operator. It is made from the operator's Meaning, which has validated everything, so it trusts its
/// arguments. A call changes nothing in the kernel and allocates nothing.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual const Meaning& meaning() const = 0;

  /// Builds tables for calls of up to `samples`, which will want the gradients of the marked inputs.
  virtual void prepare(int /*samples*/, const std::vector<bool>& /*gradients*/) {}
  /// Rearranges one share of the weights for forward(). Called whenever they have changed.
  virtual void pack(std::span<const Port> /*inputs*/, float* /*packed*/, int /*part*/, int /*parts*/) const {}

  /// An operator with Traits::estimates first sees all samples of a shard, perhaps in several calls, and then
  /// concludes, in a call for them all that reads no activation. That goes for both directions, and its scratch
  /// memory lasts from the first call to the last.
  virtual void survey(const Call& /*call*/, bool /*backward*/, bool /*first*/) const {}
  virtual void conclude(const Call& /*call*/, bool /*backward*/) const {}
  /// What forward() does to each value, once it has concluded. Only an operator with Traits::estimates has one.
  virtual ChannelMap channel_map(const Call& /*call*/) const { return {}; }

  /// The operator, and then its fused activation and the range of a quantized output.
  void run_forward(const Call& call) const;
  /// Leaves in the output's gradient that of its value before the activation.
  void run_backward(const Call& call) const;

 protected:
  virtual void forward(const Call& call) const = 0;
  virtual void backward(const Call& /*call*/) const {}

  /// The bounds through which the output's gradient has yet to be taken back.
  Bounds pending_bounds(const Call& call) const { return call.outputs[0].gate ? Bounds() : meaning().bounds(); }
};

/// A kernel that keeps a copy of its meaning, and so reads that one's geometry as its own members.
template <class Geometry>
class KernelOf : public Kernel, protected Geometry {
 public:
  explicit KernelOf(const Geometry& geometry) : Geometry(geometry) {}
  const Meaning& meaning() const final { return *this; }
};

}  // namespace hone
