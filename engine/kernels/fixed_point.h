// The integer arithmetic of TFLite's 8-bit scheme.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace hone {

/// The values that a quantized tensor can take: whole steps of `scale`, counted from its zero point.
struct Grid {
  float scale = 1;
  int zero_point = 0;
  int low = 0;  ///< In steps.
  int high = 0;

  /// Of a value that lies on the grid.
  int steps(float value) const { return static_cast<int>(std::lrint(value / scale)); }
  float value(int64_t steps) const { return scale * static_cast<float>(std::clamp<int64_t>(steps, low, high)); }
};

/// value / 2^bits, with halves rounded away from zero.
inline int64_t shift_away(int64_t value, int bits) {
  return bits == 0 ? value : (value + (int64_t{1} << (bits - 1)) - (value < 0)) >> bits;
}

/// value / 2^bits, with halves rounded up.
inline int64_t shift_up(int64_t value, int bits) { return (value + (int64_t{1} << (bits - 1))) >> bits; }

/// A positive real factor, as mantissa / 2^31 x 2^exponent.
struct Multiplier {
  int64_t mantissa = 0;
  int exponent = 0;

  Multiplier() = default;
  explicit Multiplier(double factor) {
    if (!(factor >= 0x1p-32 && factor < 0x1p30)) return;
    mantissa = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
    if (mantissa < int64_t{1} << 31) return;
    mantissa /= 2;
    ++exponent;
  }

  /// Rounds twice, as LiteRT does: after the product, and after the shift.
  int64_t operator()(int64_t value) const {
    const int64_t widened = std::clamp<int64_t>(value << std::max(exponent, 0), INT32_MIN, INT32_MAX);
    return shift_away(shift_up(widened * mantissa, 31), std::max(-exponent, 0));
  }
};

}  // namespace hone
