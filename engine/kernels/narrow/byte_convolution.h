#pragma once

#include "engine/kernels/narrow/flat_window.h"
#include "engine/kernels/narrow/integers.h"
#include "engine/kernels/packed_convolution.h"

namespace hone {

/// The forward pass of a convolution or a dense layer of 8 bits, with exact sums.
class ByteConvolution {
 public:
  static bool fits(const LayerShape& shape);
  static int64_t scratch_size(const LayerShape& shape);

  /// `filter` is in steps from its zero point. `input_zero` is the byte that stands for 0 in the input.
  ByteConvolution(const LayerShape& shape, const DotKernel& kernel, std::span<const float> filter, int input_zero,
                  const Rescaling& rescaling);

  void forward(const Quantized& input, const Quantized& output, float* scratch, Convolution::Load load) const;

 private:
  /// From `first` on, so many pixels of a pointwise window or else one image.
  void multiply(const uint8_t* copy, int64_t first, int rows, const Quantized& output, float* sums) const;

  LayerShape shape_;
  DotKernel kernel_;
  FlatWindow flat_;
  /// A uint8 filter's steps may not fit a signed byte. It is then a sum of terms that do, and each repeats the
  /// runs.
  std::vector<int64_t> runs_;
  int run_words_;
  Buffer packed_;
  Rescaling rescaling_;
};

}  // namespace hone
