#pragma once

#include <optional>

#include "engine/kernels/paired.h"

namespace hone {

/// The three products of a convolution, over NHWC images with a filter of [out, h, w, in / groups]. A dense layer
/// is one with a single tap. It holds only tables, so that any number of threads can use it at once.
class Convolution {
 public:
  /// Where a pass puts its result.
  struct Result {
    float* values = nullptr;
    Write write = Write::Replace;
    const float* bias = nullptr;
    Bounds bounds;
  };
  /// How much there is to do, and how many threads may share it.
  struct Load {
    int samples = 1;
    int threads = 1;
    std::optional<int> pixels;  ///< If a pointwise window is to take only so many.

    /// The parts that are independent of each other: the pixels of a pointwise window, or else the images.
    int pieces(const Window& window) const {
      if (!window.pointwise()) return samples;
      return pixels.value_or(samples * window.output_pixels());
    }
  };

  /// What a backward pass reads and writes. A gradient that is not wanted is null.
  struct Backward {
    const float* input = nullptr;
    const float* filter = nullptr;
    const float* output = nullptr;
    float* output_gradient = nullptr;  ///< It is first gated by the output and these bounds.
    Bounds bounds;
    Result input_gradient;
    Result filter_gradient;
    float* bias_gradient = nullptr;  ///< Added to.
    float* scratch = nullptr;
  };

  Convolution() = default;
  Convolution(const Window& window, int input_channels, int output_channels, int groups = 1);

  /// Builds the tables, for the current instruction set.
  void prepare(int most_samples, bool forward, bool input_gradient, bool filter_gradient);

  int64_t macs() const { return int64_t{window_.output_pixels()} * outputs_ * depth(); }
  int64_t packed_size() const;
  /// What a filter's gradient needs.
  int64_t scratch_size() const { return narrow() ? int64_t{depth()} * outputs_ : 0; }

  /// Whether the input's gradient can be written over the input, by Write::Gate.
  bool can_gate() const { return window_.pointwise() && groups_ == 1 && outputs_ <= kMostGatedDepth; }

  /// Writes one share of the filter in the order in which forward() reads it.
  void pack(const float* filter, float* packed, int part, int parts) const;
  void forward(const float* input, const float* packed, const Result& output, Load load) const;
  void input_gradient(const float* output_gradient, const float* filter, const Result& gradient, Load load) const;
  void backward(const Backward& pass, Load load) const;

 private:
  /// A region with the offsets of its depth axis: in the image that it gathers from, and in the filter.
  struct Tables {
    Region region;
    std::vector<int> image;
    std::vector<int> filter;
  };

  int group_inputs() const { return inputs_ / groups_; }
  int group_outputs() const { return outputs_ / groups_; }
  int depth() const { return window_.taps() * group_inputs(); }
  /// Whether the filter's gradient is better computed transposed, with its vectors along the outputs.
  bool narrow() const;
  /// Whether the pixels that use all taps go by PairedWindow, on the widest vectors.
  bool may_pair() const;
  int64_t panels_size() const { return groups_ * hone::packed_size(group_outputs(), depth()); }
  static std::vector<Tables> expand(std::vector<Region> regions, int channels, int tap_stride, int channel_stride);
  static Product gathering(Product product, const Tables& tables, int samples);
  /// For these three, `load.samples` counts Load::pieces().
  void gather_errors(const float* output_gradient, const float* filter, const Result& gradient, Load load) const;
  void filter_gradient(const float* input, const float* output_gradient, const Result& gradient, Load load) const;
  void transposed_filter_gradient(const float* input, const float* output_gradient, float* gradient,
                                  Load load) const;

  Window window_;
  int inputs_ = 0;
  int outputs_ = 0;
  int groups_ = 1;
  std::vector<Tables> forward_;
  std::vector<Tables> backward_;
  std::vector<Tables> transposed_;
  std::vector<Region> taps_;
  std::optional<PairedWindow> paired_;  ///< Its pixels are in neither forward_ nor transposed_.
};

}  // namespace hone
