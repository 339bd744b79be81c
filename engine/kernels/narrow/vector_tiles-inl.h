// The register tiles of a Dots. This is included once for each target, in a namespace of its own, with HONE_TARGET
// defined as that target's attribute. An `Isa` has kLanes, kRows, the types Sum, Left and Right, and
// left(word), right(words) and dot(sum, left, right).

template <class Isa, int kRows, int kVectors>
HONE_TARGET void dot_tiles(const Dots& given, int row, int column) {
  // The stores could not change a copy, so its fields stay in registers.
  const Dots dots = given;
  const float* const panel = dots.b + column / kDotPanel * dots.b_panel + column % kDotPanel;
  const int64_t run_step = (dots.words + kDotUnit - 1) / kDotUnit * kDotUnit * dots.b_stride;
  for (; row + kRows <= dots.rows; row += kRows) {
    typename Isa::Sum sums[kRows][kVectors]{};
    const float* run_start = panel;
    for (const int64_t run : dots.runs) {
      const std::byte* a = dots.a + row * dots.a_stride + run;
      const float* b = run_start;
      for (int word = 0; word < dots.words; ++word, a += sizeof(uint32_t), b += dots.b_stride) {
        typename Isa::Right right[kVectors];
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) right[v] = Isa::right(b + v * Isa::kLanes);
#pragma GCC unroll 16
        for (int m = 0; m < kRows; ++m) {
          int32_t bits;
          __builtin_memcpy(&bits, a + m * dots.a_stride, sizeof bits);
          const typename Isa::Left left = Isa::left(bits);
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) sums[m][v] = Isa::dot(sums[m][v], left, right[v]);
        }
      }
      run_start += run_step;
    }
    float* to = dots.sums + row * dots.sums_stride + column;
#pragma GCC unroll 16
    for (int m = 0; m < kRows; ++m, to += dots.sums_stride) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        const typename Isa::Sum sum = sums[m][v];
        __builtin_memcpy(to + v * Isa::kLanes, &sum, sizeof sum);
      }
    }
  }
  if constexpr (kRows > 1) {
    if (row < dots.rows) dot_tiles<Isa, kRows / 2, kVectors>(given, row, column);
  }
}

template <class Isa>
HONE_TARGET void multiply_in_vectors(const Dots& dots) {
  for (int column = 0; column < dots.columns; column += 2 * Isa::kLanes) {
    if (dots.columns - column > Isa::kLanes) {
      dot_tiles<Isa, Isa::kRows, 2>(dots, 0, column);
    } else {
      dot_tiles<Isa, Isa::kRows, 1>(dots, 0, column);
    }
  }
}
