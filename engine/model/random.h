#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

namespace hone {

/// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// An independent generator for one use, such as one sample in one epoch. Leaves this one as it is.
  Random fork(uint64_t stream) const { return Random(Random(state_ ^ Random(stream).next()).next()); }

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// From `low` to `high`, both included.
  int integer(int low, int high) { return low + static_cast<int>(next() % static_cast<uint64_t>(high - low + 1)); }
  float uniform(float low = 0, float high = 1) {
    return low + (high - low) * static_cast<float>(next() >> 40) * 0x1p-24F;
  }
  float normal() {
    const float radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(uniform(0, 2 * std::numbers::pi_v<float>));
  }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (size_t count = values.size(); count > 1; --count) std::swap(values[count - 1], values[next() % count]);
  }

 private:
  uint64_t state_;
};

}  // namespace hone
