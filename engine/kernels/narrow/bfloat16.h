#pragma once

#include "engine/kernels/narrow/flat_window.h"
#include "engine/kernels/packed_convolution.h"

namespace hone {

/// A convolution whose three products round their operands to bfloat16, and take their sums in float32.
class BFloat16Convolution : public PackedConvolution {
 public:
  BFloat16Convolution(const LayerShape& shape, const DotKernel& kernel);

  /// Whether the layer has enough channels to repay the rounding.
  static bool pays(const LayerShape& shape);

  int64_t packed_size() const override { return forward_.packed_size() + backward_.packed_size(); }
  bool can_gate() const override { return true; }
  void pack(const float* filter, float* packed, int part, int parts) const override;

 private:
  /// The forward product, or that of the input's gradient. The latter passes the mirrored filter over the output's
  /// gradient, which is spread out by the stride.
  struct Gathering {
    Gathering(const Window& window, const Window& sources, int depth, int columns);

    int run_words() const { return flat.run_taps() * words; }
    int64_t panel_size() const { return flat.run_count() * round_up(run_words(), kDotUnit) * kDotPanel; }
    int64_t packed_size() const { return round_up(columns, kDotPanel) / kDotPanel * panel_size(); }
    /// Where a word of a tap lies in a panel.
    int64_t place(int tap, int word) const;

    FlatWindow flat;
    Window sources;  ///< Its inputs are the pixels that are read, and its strides how far they are spread.
    int depth;
    int words;  ///< For a pixel's depth.
    int columns;
    std::vector<int64_t> runs;
  };

  /// The pieces that go through all products together.
  int band() const;
  int64_t working_size() const override;
  void forward_pieces(const float* input, const float* packed, const Convolution::Result& output, float* scratch,
                      int pieces) const override;
  void backward_pieces(const Convolution::Backward& pass, const float* packed, int pieces) const override;
  void gather(const Gathering& product, const float* source, const float* packed, const Convolution::Result& target,
              float* scratch, int pieces) const;
  void filter_gradient(const float* input, const float* errors, const Convolution::Result& gradient, float* scratch,
                       int pieces) const;

  DotKernel kernel_;
  Gathering forward_;
  Gathering backward_;
  std::vector<int64_t> input_runs_;  ///< In floats.
};

}  // namespace hone
