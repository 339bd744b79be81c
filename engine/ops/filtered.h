#pragma once

#include "engine/kernels/buffer.h"
#include "engine/kernels/packed_convolution.h"
#include "engine/ops/quantized.h"

namespace hone {

/// What convolutions and dense layers share: a filter in slot 1, an optional bias in slot 2, and an activation that
/// is fused into their loops.
class Filtered : public Meaning {
 protected:
  explicit Filtered(const Node& node);

  /// For the constructor: the shape of the output, and the images in one sample.
  void set_output(const Node& node, Shape shape, int images);

  LayerShape layer_shape(const Node& node) const {
    return {mapping_.window, input_channels_, channels_, node.threads};
  }
  /// For a layer that is no depthwise one. Null where the direct products are the fastest, or the only ones.
  std::unique_ptr<PackedConvolution> packed_convolution(const Node& node) const;

  int input_channels_ = 0;
  int channels_ = 0;  ///< Of the output.
  int groups_ = 1;
  bool computed_;             ///< Whether the filter or the bias is no constant.
  std::optional<Grid> grid_;  ///< Of the output, if the operator computes in integers.
};

/// Weights that are computed while the model runs, as in attention, differ for each sample, so then the samples go
/// one by one.
class FilteredKernel : public KernelOf<Filtered> {
 protected:
  FilteredKernel(const Filtered& meaning, const Node& node);

  /// The output, from the input, the filter and the bias.
  virtual void convolve(const Call& call) const = 0;
  virtual void differentiate(const Call& call) const = 0;
  /// For Arithmetic::Integer. Unless a layer has a faster way, convolve() takes the sums of products of whole
  /// numbers, which is exact below 2^24.
  virtual void convolve_integers(const Call& call) const;

  Convolution::Load load(const Call& call) const {
    return {call.samples * mapping_.images, call.threads,
            call.strip ? std::optional(call.strip->input_pixels()) : std::nullopt};
  }
  Convolution::Result output(const Call& call) const;
  /// The arguments of the backward pass, with the bias's gradient ready to be added to.
  Convolution::Backward start_backward(const Call& call) const;

  struct Integers {
    ByteScale input;
    ByteScale output;
    Buffer filter;  ///< In steps.
    Rescaling rescaling;
  };
  std::optional<Integers> integers_;

 private:
  void forward(const Call& call) const final;
  void backward(const Call& call) const final;
  void sample_by_sample(const Call& call, void (FilteredKernel::*pass)(const Call&) const) const;
};

}  // namespace hone
