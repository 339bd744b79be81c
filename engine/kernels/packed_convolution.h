#pragma once

#include "engine/kernels/convolution.h"

namespace hone {

/// A convolution or a dense layer without groups.
struct LayerShape {
  Window window;
  int inputs = 0;  ///< Channels.
  int outputs = 0;
  int threads = 1;  ///< The most that will share a call.

  int64_t filter_size() const { return int64_t{outputs} * window.taps() * inputs; }
  int pieces(Convolution::Load load) const { return load.pieces(window); }
  int64_t piece_inputs() const { return int64_t{inputs} * (window.pointwise() ? 1 : window.input_pixels()); }
  int64_t piece_outputs() const { return int64_t{outputs} * (window.pointwise() ? 1 : window.output_pixels()); }
  /// Into how many parts threads cut a load.
  int parts(Convolution::Load load) const;
};

/// A convolution that copies its operands into another form, in which the products cost less. The layouts and the
/// arguments are those of Convolution. Threads share out the pieces, each with working memory of its own.
class PackedConvolution {
 public:
  explicit PackedConvolution(const LayerShape& shape) : shape_(shape) {}
  virtual ~PackedConvolution() = default;

  virtual int64_t packed_size() const = 0;
  int64_t scratch_size() const { return shape_.threads * part_size(); }
  virtual bool can_gate() const = 0;

  /// `packed` starts as zeros. Both passes read it.
  virtual void pack(const float* filter, float* packed, int part, int parts) const = 0;
  void forward(const float* input, const float* packed, const Convolution::Result& output, float* scratch,
               Convolution::Load load) const;
  void backward(const Convolution::Backward& pass, const float* packed, Convolution::Load load) const;

 protected:
  /// The floats of one thread's scratch memory.
  virtual int64_t working_size() const = 0;
  virtual void forward_pieces(const float* input, const float* packed, const Convolution::Result& output,
                              float* scratch, int pieces) const = 0;
  virtual void backward_pieces(const Convolution::Backward& pass, const float* packed, int pieces) const = 0;

  LayerShape shape_;

 private:
  int64_t part_size() const;
};

}  // namespace hone
