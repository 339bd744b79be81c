#include "engine/kernels/narrow/targets.h"

#if defined(__x86_64__)
#include <immintrin.h>

namespace hone::dots {
namespace avx2 {

#define HONE_TARGET __attribute__((target("avx2")))
#include "engine/kernels/narrow/vector_tiles-inl.h"

/// Bytes are widened to 16 bits, since the instruction that multiplies them as they are would saturate.
struct Quads {
  static constexpr int kLanes = 8, kRows = 4;
  using Sum = __v8si;
  struct Left {
    __m256i even, odd;
  };
  using Right = Left;

  HONE_TARGET static Left left(int32_t word) {
    const __m256i bytes = _mm256_set1_epi32(word);
    return {_mm256_and_si256(bytes, _mm256_set1_epi16(0xff)), _mm256_srli_epi16(bytes, 8)};
  }
  HONE_TARGET static Right right(const float* words) {
    const __m256i bytes = _mm256_castps_si256(_mm256_loadu_ps(words));
    return {_mm256_srai_epi16(_mm256_slli_epi16(bytes, 8), 8), _mm256_srai_epi16(bytes, 8)};
  }
  HONE_TARGET static Sum dot(Sum sum, const Left& a, const Right& b) {
    return Sum(__v8su(sum) + __v8su(_mm256_madd_epi16(a.even, b.even)) + __v8su(_mm256_madd_epi16(a.odd, b.odd)));
  }
};
#undef HONE_TARGET

}  // namespace avx2

namespace avx_vnni {

#define HONE_TARGET __attribute__((target("avx2,avxvnni")))
#include "engine/kernels/narrow/vector_tiles-inl.h"

struct Quads {
  static constexpr int kLanes = 8, kRows = 6;
  using Sum = __v8si;
  using Left = __v8si;
  using Right = __v8si;

  HONE_TARGET static Left left(int32_t word) { return Left(_mm256_set1_epi32(word)); }
  HONE_TARGET static Right right(const float* words) { return Right(_mm256_loadu_ps(words)); }
  HONE_TARGET static Sum dot(Sum sum, Left a, Right b) {
    return Sum(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b)));
  }
};
#undef HONE_TARGET

}  // namespace avx_vnni

void avx2_bytes(const Dots& dots) { avx2::multiply_in_vectors<avx2::Quads>(dots); }
void avx_vnni_bytes(const Dots& dots) { avx_vnni::multiply_in_vectors<avx_vnni::Quads>(dots); }

}  // namespace hone::dots
#endif
