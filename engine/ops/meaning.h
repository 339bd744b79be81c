// What an operator means, apart from any code that computes it. Planning needs nothing else.
#pragma once

#include <optional>

#include "engine/kernels/bounds.h"
#include "engine/kernels/fixed_point.h"
#include "engine/kernels/walk.h"
#include "engine/kernels/window.h"
#include "engine/ops/node.h"

namespace hone {

/// The bounds of a fused activation that is none or a rectifier. Throws for any other.
Bounds activation_bounds(std::string_view activation);

/// An operator with its options and shapes fixed. Each operator derives from this class. Its constructor validates
/// the node, states the Traits, and keeps the geometry that a kernel will need. It builds no table and copies no
/// weights.
class Meaning {
 public:
  /// What the backward step reads, beside gradients. The planner keeps only those values alive.
  enum class Reads { Nothing, Inputs, InputsForWeights, Outputs, InputsAndOutputs };
  /// A fused activation that is no rectifier.
  enum class Curve { None, Tanh, SignBit };

  struct Traits {
    std::vector<Shape> shapes;  ///< Of the outputs, for one sample.
    std::vector<int> weights;   ///< The input slots that training may change, where they are stored constants.
    std::vector<int> scalars;   ///< Slots that are trained only if the user names this operator by its index.
    int bias = kNone;           ///< The slot of a bias, even if it was left out.
    /// The slot of running estimates. In place of a gradient, the backward step gives it the statistics of the
    /// call's samples, times their number.
    int estimates = kNone;
    Reads reads = Reads::Inputs;
    bool view = false;        ///< The output is input 0 under another shape, so there is nothing to compute.
    bool widens = false;      ///< The output is input 0 in another storage: a constant stays trainable through it.
    bool shape_only = false;  ///< It reads no input's values, so its result is always known while planning.
    bool varies = false;      ///< Its result counts as no constant, even where all its inputs are.
    bool broadcasts = false;
    bool complex = false;  ///< It may have complex operands. So may a view.
    bool integer = false;  ///< It computes in integers. See compute_in_integers().
    int64_t macs = 0;      ///< Multiply-adds of the forward step, for one sample.

    // What the processor's kernel can do and what it needs, so that the plan can place its memory.

    /// The kernel applies bounds() itself, forward and backward, and obeys Port::accumulate. Any other kernel has
    /// both done for it, and only ever adds to gradients.
    bool fused = false;
    bool rounds = false;         ///< It also rounds to rounding_step() itself.
    bool gates = false;          ///< The kernel obeys Port::gate for input 0.
    bool maps = false;           ///< It obeys Port::map for input 0.
    bool strips = false;         ///< Its forward step obeys Call::strip. Its only activation is input 0.
    bool bytes = false;          ///< It obeys Port::in_bytes for every input and output that is no constant.
    bool borders = false;        ///< It obeys Operand::border for input 0.
    int64_t sample_scratch = 0;  ///< Floats of working memory for each sample of a call.
    int64_t scratch = 0;         ///< Further floats of working memory for the call as a whole.
    int64_t packed = 0;          ///< Floats that Kernel::pack() writes.
  };

  /// A box of values that goes from an input to an output. The walk has its offsets in those two.
  struct Move {
    int input;
    int output;
    Walk walk;
  };

  /// Which values of the inputs make each value of the output, for the kernels of any back end.
  struct Mapping {
    Window window;   ///< Of a convolution or a pool. That of a transposed convolution starts from its output.
    int images = 1;  ///< That the window passes over, in one sample.
    /// Whether the moves are all that the operator does. Where a move's offset in the output stands still, its
    /// values are summed. The result is multiplied by `share`.
    bool moving = false;
    std::vector<Move> moves;
    float share = 1;
    std::optional<float> fill;  ///< For the values of output 0 that no box covers.
  };

  explicit Meaning(const Node& node);

  const Traits& traits() const { return traits_; }
  const Mapping& mapping() const { return mapping_; }
  /// The interval to which the output is clamped, by a fused rectifier or a quantized range.
  Bounds bounds() const { return bounds_; }
  Curve curve() const { return curve_; }
  /// The quantization step to which the output is rounded, or 0.
  float rounding_step() const { return rounding_step_; }
  bool backward_reads_outputs() const;
  /// Whether the backward step reads the output at most to apply bounds(), which a consumer could do in its place.
  bool can_be_gated() const;

 protected:
  void limit_to(Bounds bounds);
  /// Whether the node asks for Arithmetic::Integer, and its output and its first `inputs` are 8-bit. If so, returns
  /// the output's grid, within the activation's bounds, and leaves clamping and rounding to the kernel.
  std::optional<Grid> compute_in_integers(const Node& node, size_t inputs);

  Traits traits_;
  Mapping mapping_;

 private:
  Bounds bounds_;
  Curve curve_ = Curve::None;
  float rounding_step_ = 0;
};

/// An operator whose one output has the shape of input 0.
struct SameShape : Meaning {
  explicit SameShape(const Node& node, Reads reads = Reads::Inputs) : Meaning(node) {
    traits_.shapes = {node.shape(0)};
    traits_.reads = reads;
  }
};

}  // namespace hone
