// What every operator implements.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/kernels/bounds.h"
#include "engine/kernels/fixed_point.h"
#include "engine/ops/node.h"

namespace hone {

/// One tensor during a call. Its samples lie back to back; a constant has one set of values for all of them.
/// Every value is a float, also an index or a truth value.
struct Port {
  float* values = nullptr;
  float* gradient = nullptr;  ///< Null where none is wanted.
  int64_t stride = 0;         ///< Values in a sample; 0 for a constant.
  int64_t size = 0;           ///< Values in a sample, or in the constant.
  bool accumulate = false;    ///< Whether `gradient` already holds a term.
  /// Set where the gradient is written over the values, by a consumer that also takes it back through these bounds
  /// of the producer's.
  std::optional<Bounds> gate;

  float* at(int sample) const { return values + sample * stride; }
  float* gradient_at(int sample) const { return gradient + sample * stride; }
};

/// The bounds of a fused activation that is none or a rectifier. Throws for any other.
Bounds activation_bounds(std::string_view activation);

struct Call {
  std::span<const Port> inputs;
  std::span<const Port> outputs;
  int samples = 1;
  int threads = 1;  ///< More than 1 when there are fewer samples than threads.
  float* scratch = nullptr;
  const float* packed = nullptr;
};

/// An operator with its options and shapes fixed. The constructor validates the node and states the Traits; after
/// that, the kernel trusts its arguments. A call changes nothing in the kernel and allocates nothing.
class Kernel {
 public:
  /// What the backward step reads, beside gradients. The planner keeps only that alive.
  enum class Reads { Nothing, Inputs, InputsForWeights, Outputs, InputsAndOutputs };

  struct Traits {
    std::vector<Shape> shapes;  ///< Of the outputs, for one sample.
    std::vector<int> weights;   ///< The input slots that training may change, where they are stored constants.
    std::vector<int> scalars;   ///< Likewise, but only if the operator is chosen by itself.
    int bias = kNone;           ///< The slot of a bias, even if it was left out.
    Reads reads = Reads::Inputs;
    bool view = false;        ///< The output is input 0 under another shape: the kernel is never called.
    bool widens = false;      ///< The output is input 0 in another storage: a constant stays trainable through it.
    bool shape_only = false;  ///< It reads no input's values, so it always folds.
    bool broadcasts = false;
    bool complex = false;  ///< It may have complex operands. So may a view.
    bool integer = false;  ///< It computes in integers. See compute_in_integers().
    /// The kernel applies bounds() itself, forward and backward, and obeys Port::accumulate. Any other kernel gets
    /// both done for it, and only ever adds to gradients.
    bool fused = false;
    bool gates = false;          ///< It obeys Port::gate for input 0.
    int64_t macs = 0;            ///< Forward, for one sample.
    int64_t sample_scratch = 0;  ///< Floats of scratch for each sample,
    int64_t scratch = 0;         ///< and for the call.
    int64_t packed = 0;          ///< Floats that pack() writes.
  };

  explicit Kernel(const Node& node);
  virtual ~Kernel() = default;

  const Traits& traits() const { return traits_; }
  Bounds bounds() const { return bounds_; }
  bool backward_reads_outputs() const;
  /// Whether the backward step reads the output only to apply bounds(), which a consumer could do in its place.
  bool can_be_gated() const;

  /// Builds tables for calls of up to `samples`, which will want the gradients of the marked inputs.
  virtual void prepare(int /*samples*/, const std::vector<bool>& /*gradients*/) {}
  /// Rearranges one share of the weights for forward(). Called whenever they have changed.
  virtual void pack(std::span<const Port> /*inputs*/, float* /*packed*/, int /*part*/, int /*parts*/) const {}

  /// The operator, and then its fused activation and the range of a quantized output.
  void run_forward(const Call& call) const;
  /// Leaves in the output's gradient that of its value before the activation.
  void run_backward(const Call& call) const;

 protected:
  virtual void forward(const Call& call) const = 0;
  virtual void backward(const Call& /*call*/) const {}

  /// The bounds through which the output's gradient has yet to be taken back.
  Bounds pending_bounds(const Call& call) const { return call.outputs[0].gate ? Bounds() : bounds_; }
  void limit_to(Bounds bounds);
  /// Whether the node asks for Arithmetic::Integer, and its output and its first inputs are 8-bit. If so, returns
  /// the output's grid, within the activation's bounds, and leaves clamping and rounding to the kernel.
  std::optional<Grid> compute_in_integers(const Node& node, size_t inputs);

  Traits traits_;

 private:
  enum class Curve { None, Tanh, SignBit };
  Bounds bounds_;
  Curve curve_ = Curve::None;
  float step_ = 0;  ///< To which the output is rounded, or 0.
};

}  // namespace hone
