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

/// How a result meets the memory that it goes to.
enum class Write {
  Replace,  ///< Clamped to the bounds.
  Add,      ///< Added to what is there, and clamped.
  /// The memory holds an activation, and the result is its gradient: zero where that lay on or outside the bounds.
  Gate
};

}  // namespace hone
