#pragma once

#include "engine/kernels/product.h"
#include "engine/kernels/window.h"

namespace hone {

/// The three products of a convolution, over NHWC images with a filter of [out, h, w, in / groups]. A dense layer
/// is one with a single tap. It holds only tables, so that any number of threads can use it at once.
class Convolution {
 public:
  /// Where a pass puts its result.
  struct Result {
    float* values = nullptr;
    bool accumulate = false;
    const float* bias = nullptr;
    Bounds bounds;
  };
  /// How much there is to do, and how many threads may share it.
  struct Load {
    int samples = 1;
    int threads = 1;
  };

  Convolution() = default;
  Convolution(const Window& window, int input_channels, int output_channels, int groups = 1);

  /// Builds the tables, for the current instruction set.
  void prepare(int most_samples, bool forward, bool input_gradient, bool filter_gradient);

  int64_t macs() const { return int64_t{window_.output_pixels()} * outputs_ * depth(); }
  int64_t packed_size() const;
  /// What filter_gradient() needs.
  int64_t scratch_size() const { return narrow() ? int64_t{depth()} * group_outputs() : 0; }

  /// Writes one share of the filter in the order in which forward() reads it.
  void pack(const float* filter, float* packed, int part, int parts) const;
  void forward(const float* input, const float* packed, const Result& output, Load load) const;
  void input_gradient(const float* output_gradient, const float* filter, const Result& gradient, Load load) const;
  void filter_gradient(const float* input, const float* output_gradient, const Result& gradient, float* scratch,
                       Load load) const;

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
  static std::vector<Tables> expand(std::vector<Region> regions, int channels, int tap_stride, int channel_stride);
  static Product gathering(Product product, const Tables& tables, int samples);
  void transposed_filter_gradient(const float* input, const float* output_gradient, float* gradient, float* scratch,
                                  Load load) const;

  Window window_;
  int inputs_ = 0;
  int outputs_ = 0;
  int groups_ = 1;
  std::vector<Tables> forward_;
  std::vector<Tables> backward_;
  std::vector<Tables> transposed_;
  std::vector<Region> taps_;
};

}  // namespace hone
