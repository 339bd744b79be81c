#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// Where the result's pixel (column, row) is taken from: origin + column * across + row * down.
struct Warp {
  struct Point {
    float x = 0;
    float y = 0;
  };
  Point origin, across, down;
};

/// Resamples a picture in place, bilinearly and with its edges repeated. Reads pixels as whole numbers, 0 to 255.
void warp_picture(const Warp& warp, const PictureLayout& layout, std::span<float> pixels);

}  // namespace hone
