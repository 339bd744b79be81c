#pragma once

#include "engine/ops/kernel.h"

namespace hone {

/// Copies its input, clamped to `bounds` and to the range of a quantized output.
class Clamp : public SameShape {
 public:
  explicit Clamp(const Node& node, Bounds bounds = {});

 protected:
  std::optional<Grid> grid_;
  Grid input_;
};

class ClampKernel : public KernelOf<Clamp> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override;
  void backward(const Call& call) const override;
};

}  // namespace hone
