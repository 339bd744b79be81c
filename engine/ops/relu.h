#pragma once

#include "engine/ops/quantized.h"

namespace hone {

/// Copies its input, clamped to `bounds` and to the range of a quantized output.
class Clamp : public SameShape {
 public:
  explicit Clamp(const Node& node, Bounds bounds = {});

 protected:
  std::optional<Grid> grid_;
};

class ClampKernel : public KernelOf<Clamp> {
 public:
  ClampKernel(const Clamp& meaning, const Node& node);

 private:
  void forward(const Call& call) const override;
  void backward(const Call& call) const override;

  ByteScale input_, output_;
  std::vector<uint8_t> results_;  ///< In integers: for each byte of the input.
  bool keeps_bytes_ = true;       ///< As from uint8 to int8 at one scale.
};

}  // namespace hone
