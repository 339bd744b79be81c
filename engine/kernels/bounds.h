#pragma once

#include <limits>

namespace hone {

/// The interval to which values are clamped: a ReLU, a quantized range, or by default nothing.
struct Bounds {
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();
  float low = -kInfinity;
  float high = kInfinity;

  bool open() const { return low == -kInfinity && high == kInfinity; }
};

}  // namespace hone
