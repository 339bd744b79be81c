// Intel's matrix unit has eight tiles of 16 rows and 16 words. Here 0 to 3 hold sums, 4 and 5 hold A, and 6 and 7
// B.
#include "engine/kernels/narrow/targets.h"

#if defined(__x86_64__)
#include <immintrin.h>

namespace hone::dots {
namespace amx {

#define HONE_TARGET __attribute__((target("amx-tile,amx-bf16,amx-int8")))

struct alignas(64) Configuration {
  uint8_t palette = 1;
  uint8_t reserved[15]{};
  uint16_t row_bytes[16]{64, 64, 64, 64, 64, 64, 64, 64};
  uint8_t rows[16]{16, 16, 16, 16, 16, 16, 16, 16};
};
constexpr Configuration kConfiguration;

// The numbers of the tiles are part of the instruction.
#define HONE_DOT(sum, a, b)             \
  if constexpr (kWord == Word::Bytes) { \
    _tile_dpbusd(sum, a, b);            \
  } else {                              \
    _tile_dpbf16ps(sum, a, b);          \
  }

template <Word kWord, bool kTall, bool kWide>
HONE_TARGET void multiply_block(const Dots& dots, int row, int column) {
  const int64_t a_stride = dots.a_stride, b_stride = dots.b_stride * int64_t{sizeof(float)};
  const float* b = dots.b + column / kDotPanel * dots.b_panel;
  _tile_zero(0);
  if constexpr (kWide) _tile_zero(1);
  if constexpr (kTall) _tile_zero(2);
  if constexpr (kTall && kWide) _tile_zero(3);
  for (const int64_t run : dots.runs) {
    const std::byte* a = dots.a + row * a_stride + run;
    for (int word = 0; word < dots.words; word += kDotUnit, a += 64, b += kDotUnit * dots.b_stride) {
      _tile_loadd(4, a, a_stride);
      _tile_loadd(6, b, b_stride);
      HONE_DOT(0, 4, 6)
      if constexpr (kWide) {
        _tile_loadd(7, b + kDotUnit, b_stride);
        HONE_DOT(1, 4, 7)
      }
      if constexpr (kTall) {
        _tile_loadd(5, a + kDotUnit * a_stride, a_stride);
        HONE_DOT(2, 5, 6)
        if constexpr (kWide) {
          HONE_DOT(3, 5, 7)
        }
      }
    }
  }
  float* upper = dots.sums + row * dots.sums_stride + column;
  [[maybe_unused]] float* lower = upper + kDotUnit * dots.sums_stride;
  const int64_t stride = dots.sums_stride * int64_t{sizeof(float)};
  _tile_stored(0, upper, stride);
  if constexpr (kWide) _tile_stored(1, upper + kDotUnit, stride);
  if constexpr (kTall) _tile_stored(2, lower, stride);
  if constexpr (kTall && kWide) _tile_stored(3, lower + kDotUnit, stride);
}
#undef HONE_DOT

template <Word kWord>
HONE_TARGET void multiply_in_tiles(const Dots& dots) {
  // Another library in the same program may have used the tiles since the last call.
  _tile_loadconfig(&kConfiguration);
  for (int column = 0; column < dots.columns; column += kDotPanel) {
    const bool wide = dots.columns - column > kDotUnit;
    for (int row = 0; row < dots.rows; row += 2 * kDotUnit) {
      if (dots.rows - row > kDotUnit) {
        (wide ? multiply_block<kWord, true, true> : multiply_block<kWord, true, false>)(dots, row, column);
      } else {
        (wide ? multiply_block<kWord, false, true> : multiply_block<kWord, false, false>)(dots, row, column);
      }
    }
  }
  _tile_release();
}
#undef HONE_TARGET

}  // namespace amx

void amx_bfloat16(const Dots& dots) { amx::multiply_in_tiles<Word::BFloat16>(dots); }
void amx_bytes(const Dots& dots) { amx::multiply_in_tiles<Word::Bytes>(dots); }

}  // namespace hone::dots
#endif
