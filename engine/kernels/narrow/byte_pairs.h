#pragma once

#include <cstdint>
#include <vector>

namespace hone {

/// Any function from two bytes to a byte, given by its table. A sum of two 8-bit tensors is nearly a plane, which
/// vectors compute far faster than they look up. So the table is read only where the plane's rounding is in doubt.
class BytePairs {
 public:
  /// Results are about `left` x the first byte + `right` x the second + `offset`. A wrong guess only costs time.
  struct Guess {
    double left = 0;
    double right = 0;
    double offset = 0;
  };

  /// The table has 256 rows, one for each first byte.
  BytePairs(std::vector<uint8_t> table, const Guess& guess);

  /// `to` may be an operand.
  void apply(const uint8_t* left, const uint8_t* right, int64_t count, uint8_t* to) const;

  /// The guess in fixed point.
  struct Plane {
    uint32_t left, right, offset;
    int32_t low, high;
    int32_t margin;  ///< Wherever it is wrong, it is closer than this to where its result changes.
  };

 private:
  std::vector<uint8_t> table_;
  Plane plane_;
};

}  // namespace hone
