// The transforms of winograd.h. A transformed tile is [36 places, channels], with the channels padded to whole
// lines.
#pragma once

#include "engine/kernels/convolution.h"
#include "engine/kernels/share.h"

namespace hone::winograd {

inline constexpr int kSide = 4;  ///< Of a tile of outputs.
inline constexpr int kPlaces = 36;

/// Some tiles of a stack of images. They are counted row by row, and image by image.
struct Tiles {
  Window window;
  Share range;
  int channels;
  float* transformed;  ///< From the first of them.
  float* zeros;        ///< For a pixel, which stands in for those outside the image.
  float* discard;      ///< Room for a pixel, which takes what is written there.
};

inline int tiles_along(const WindowAxis& axis) { return (axis.output - 1) / kSide + 1; }

void transform_inputs(const Tiles& tiles, const float* images);
void restore_outputs(const Tiles& tiles, const Convolution::Result& images);
void transform_output_gradients(const Tiles& tiles, const float* images);
void add_input_gradients(const Tiles& tiles, float* images);

/// From one output's [9 taps, channels], to 36 rows at `stride`.
void transform_filter(const float* filter, int channels, float* transformed, int64_t stride);
/// From one output's transformed tile.
void restore_filter_gradient(const float* transformed, int channels, float* gradient, bool accumulate);

}  // namespace hone::winograd
