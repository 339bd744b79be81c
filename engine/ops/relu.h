#pragma once

#include "engine/ops/kernel.h"

namespace hone {

/// Copies its input, clamped to `bounds` and to the range of a quantized output.
class Clamp : public Kernel {
 public:
  explicit Clamp(const Node& node, Bounds bounds = {});

 private:
  void forward(const Call& call) const override;
  void backward(const Call& call) const override;

  std::optional<Grid> grid_;
  Grid input_;
};

}  // namespace hone
