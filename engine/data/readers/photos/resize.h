#pragma once

#include "engine/data/readers/photos/photo.h"

namespace hone {

/// Opaque pixels as 0xffRRGGBB, row after row.
struct Raster {
  const uint32_t* pixels = nullptr;
  int width = 0;
  int height = 0;
};

/// Resamples with a triangle filter that widens as the picture shrinks, as Pillow's BILINEAR does. Returns where
/// the photo lies in the result.
Box resize_photo(const Raster& source, const PhotoFormat& format, std::span<uint8_t> pixels);

}  // namespace hone
