// A layer with few outputs fills half of a vector. Two neighbours along the depth then share one: a single load
// broadcasts both, and each has every other lane.
#pragma once

#include "engine/kernels/product.h"
#include "engine/kernels/window.h"

namespace hone {

/// Two values of a window that follow each other in the image, and so in the filter.
struct Pair {
  int image = 0;  ///< From a pixel's Region::sources.
  int depth = 0;
  bool repeats = false;  ///< Whether the first value is the last of the pair before, and so counts for nothing.
};

/// The pixels of a convolution without groups that use all its taps.
struct PairedWindow {
  Region region;
  std::vector<Pair> pairs;
  int outputs = 0;
};

/// Whether so many outputs leave half of the current instruction set's vectors empty.
bool can_pair(int outputs);
/// The taps in a row of the window must be neighbours in the image, and hold at least two values.
PairedWindow pair_up(Region region, const Window& window, int inputs, int outputs);

/// Writes kLine floats for each pair, from a filter of [outputs, depth].
void pack_pairs(const Window& window, int inputs, int outputs, const float* filter, float* packed);
/// The window stands for the product's columns, depth and offsets.
void multiply_pairs(const PairedWindow& window, const Product& product, int threads);
/// Adds to a filter's gradient of [depth, outputs].
void correlate_pairs(const PairedWindow& window, const float* input, const float* errors, int pixels,
                     float* gradient, int threads);

}  // namespace hone
