#pragma once

#include "engine/kernels/packed_convolution.h"

namespace hone {

/// Winograd's F(4x4, 3x3). A tile of 6x6 inputs and the filter are each transformed into 36 values, whose products
/// give 4x4 outputs, with a quarter of the multiplications. The backward pass takes the same steps in reverse.
class Winograd : public PackedConvolution {
 public:
  using PackedConvolution::PackedConvolution;

  /// Whether the window is 3x3 and dense, and the products that are spared outweigh the transforms.
  static bool pays(const LayerShape& shape);

  int64_t packed_size() const override;
  bool can_gate() const override { return false; }
  void pack(const float* filter, float* packed, int part, int parts) const override;

 private:
  /// The tiles that go through all steps together.
  int band() const;
  int64_t working_size() const override;
  void forward_pieces(const float* input, const float* packed, const Convolution::Result& output, float* scratch,
                      int pieces) const override;
  void backward_pieces(const Convolution::Backward& pass, const float* packed, int pieces) const override;
};

}  // namespace hone
