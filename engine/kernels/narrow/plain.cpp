#include "engine/kernels/narrow/targets.h"

namespace hone::dots {
namespace plain {

#define HONE_TARGET
#include "engine/kernels/narrow/vector_tiles-inl.h"
#undef HONE_TARGET

/// A bfloat16 is the upper half of a float32.
struct Pairs {
  static constexpr int kLanes = 4, kRows = 4;
  using Sum = float __attribute__((vector_size(16)));
  using Bits = uint32_t __attribute__((vector_size(16)));
  struct Left {
    Sum low, high;
  };
  using Right = Left;

  static Left split(Bits words) { return {Sum(words << 16), Sum(words & 0xffff0000)}; }
  static Left left(int32_t word) { return split(Bits{} + static_cast<uint32_t>(word)); }
  static Right right(const float* words) {
    Bits bits;
    __builtin_memcpy(&bits, words, sizeof bits);
    return split(bits);
  }
  static Sum dot(Sum sum, const Left& a, const Right& b) { return sum + a.low * b.low + a.high * b.high; }
};

}  // namespace plain

void plain_bfloat16(const Dots& dots) { plain::multiply_in_vectors<plain::Pairs>(dots); }

}  // namespace hone::dots
