#pragma once

#include "engine/kernels/walk.h"
#include "engine/ops/kernel.h"

namespace hone {

/// An operator that only moves values. Its constructor lists boxes to copy; the gradients go the opposite way.
class Mover : public Meaning {
 protected:
  /// A box's place in an input or an output.
  struct Place {
    int slot = 0;
    std::vector<int64_t> strides;
    int64_t start = 0;
  };

  /// What listing one box costs, in values for Node::spend().
  static constexpr double kMoveCost = 256;

  explicit Mover(const Node& node) : Meaning(node) {
    traits_.reads = Reads::Nothing;
    mapping_.moving = true;
  }
  void move(const Shape& box, const Place& from, const Place& to);
  /// Makes the whole of output 0, of this shape, from one box.
  void gather(const Shape& box, const Place& from, Shape shape);
};

class MoveKernel : public KernelOf<Mover> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override;
  void backward(const Call& call) const override;
};

}  // namespace hone
