#include "engine/kernels/narrow/byte_pairs.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/narrow/byte_pairs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

constexpr int kFractionBits = 20;
constexpr int32_t kOne = 1 << kFractionBits;

struct Estimate {
  int32_t byte;
  int32_t clearance;  ///< From where the byte would change.
};

HWY_INLINE Estimate estimate(const BytePairs::Plane& plane, uint32_t left, uint32_t right) {
  const auto free = static_cast<int32_t>(left * plane.left + right * plane.right + plane.offset);
  const int32_t above = free > plane.low ? free : plane.low, value = above < plane.high ? above : plane.high;
  const int32_t fraction = value & (kOne - 1), rest = kOne - fraction;
  return {value >> kFractionBits, fraction < rest ? fraction : rest};
}

}  // namespace

BytePairs::Plane FitPlane(const std::vector<uint8_t>& table, const BytePairs::Guess& guess) {
  const auto fixed = [](double value) { return static_cast<uint32_t>(std::llround(value * kOne)); };
  const auto [lowest, highest] = std::ranges::minmax(table);
  BytePairs::Plane plane{fixed(guess.left),        fixed(guess.right),        fixed(guess.offset + 0.5),
                         lowest * kOne + kOne / 2, highest * kOne + kOne / 2, 0};
  for (uint32_t pair = 0; pair < table.size(); ++pair) {
    const Estimate found = estimate(plane, pair / 256, pair % 256);
    if (found.byte != table[pair]) plane.margin = std::max(plane.margin, found.clearance + 1);
  }
  return plane;
}

// The compiler vectorizes the estimates for each instruction set.
void ApplyPairs(const BytePairs::Plane plane, const uint8_t* table, const uint8_t* left, const uint8_t* right,
                int64_t count, uint8_t* to) {
  constexpr int kBlock = 64;
  const auto look_up = [&](int64_t first, int64_t end) HWY_ATTR {
    for (int64_t i = first; i < end; ++i) to[i] = table[left[i] * 256 + right[i]];
  };
  int64_t first = 0;
  // With a wider margin, most blocks would have a value in doubt.
  for (; plane.margin < kOne / kBlock / 4 && first + kBlock <= count; first += kBlock) {
    uint8_t bytes[kBlock];
    int32_t doubt = 0;
    for (int i = 0; i < kBlock; ++i) {
      const Estimate found = estimate(plane, left[first + i], right[first + i]);
      bytes[i] = static_cast<uint8_t>(found.byte);
      doubt |= found.clearance - plane.margin;
    }
    if (doubt < 0) {
      look_up(first, first + kBlock);
    } else {
      std::copy_n(bytes, kBlock, to + first);
    }
  }
  look_up(first, count);
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(FitPlane);
HWY_EXPORT(ApplyPairs);

BytePairs::BytePairs(std::vector<uint8_t> table, const Guess& guess)
    : table_(std::move(table)), plane_(HWY_DYNAMIC_DISPATCH(FitPlane)(table_, guess)) {}

void BytePairs::apply(const uint8_t* left, const uint8_t* right, int64_t count, uint8_t* to) const {
  HWY_DYNAMIC_DISPATCH(ApplyPairs)(plane_, table_.data(), left, right, count, to);
}

}  // namespace hone
#endif
