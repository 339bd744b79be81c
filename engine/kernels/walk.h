#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace hone {

/// Visits every index of a shape, with its offset in up to three arrays that each have their own strides. A stride
/// of 0 repeats a value, so this one loop serves broadcasting, reductions, slices and transposes.
class Walk {
 public:
  using Triple = std::array<int64_t, 3>;

  struct Axis {
    int64_t size = 1;
    Triple strides{};
  };

  Walk() = default;
  /// Each list of strides has one for each dimension, or is empty for all zeros.
  Walk(std::span<const int> shape, const std::array<std::vector<int64_t>, 3>& strides, Triple start = {});

  /// Outermost first. Neighbours that can be are joined.
  std::vector<Axis> axes() const;
  Triple start() const { return start_; }

  /// Calls `visit(first, second, third)` with the offsets, in row-major order.
  template <class Visit>
  void each(Visit visit) const {
    // The usual patterns are spelled out so that the compiler turns their inner loops into vector code.
    const Triple step = inner_.strides;
    if (step == Triple{1, 1, 1}) return rows(0, start_, [&](Triple at) { row(at, 1, 1, 1, visit); });
    if (step == Triple{1, 1, 0}) return rows(0, start_, [&](Triple at) { row(at, 1, 1, 0, visit); });
    rows(0, start_, [&](Triple at) { row(at, step[0], step[1], step[2], visit); });
  }

 private:
  template <class Visit>
  [[gnu::always_inline]] void row(Triple at, int64_t first, int64_t second, int64_t third, Visit visit) const {
    for (int64_t i = 0, size = inner_.size; i < size; ++i)
      visit(at[0] + i * first, at[1] + i * second, at[2] + i * third);
  }

  template <class Row>
  [[gnu::noinline]] void rows(size_t depth, Triple at, const Row& visit_row) const {
    if (depth == outer_.size()) return visit_row(at);
    for (int64_t i = 0; i < outer_[depth].size; ++i) {
      rows(depth + 1, at, visit_row);
      for (size_t array = 0; array < at.size(); ++array) at[array] += outer_[depth].strides[array];
    }
  }

  std::vector<Axis> outer_;
  Axis inner_;
  Triple start_{};
};

}  // namespace hone
