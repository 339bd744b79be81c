#pragma once

#include "engine/kernels/convolution.h"
#include "engine/ops/kernel.h"

namespace hone {

/// What convolutions and dense layers share: a filter in slot 1, an optional bias in slot 2, and an activation that
/// is fused into their loops.
class Filtered : public Kernel {
 protected:
  explicit Filtered(const Node& node);

  /// For the constructor: the channels of the output, and the images in one sample.
  void set_output(const Node& node, Shape shape, int images);

  Convolution::Load load(const Call& call) const { return {call.samples * images_, call.threads}; }
  Convolution::Result output(const Call& call) const;
  static Convolution::Result gradient(const Port& port) { return {port.gradient, port.accumulate}; }
  /// Takes the output's gradient back through the activation, and sums it into the bias's.
  void bias_gradient(const Call& call) const;

  int channels_ = 0;
  int images_ = 1;
};

}  // namespace hone
