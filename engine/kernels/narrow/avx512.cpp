#include "engine/kernels/narrow/targets.h"

#if defined(__x86_64__)
#include <immintrin.h>

namespace hone::dots {
namespace avx512 {

// The compiler emits the two kinds of dot product only where their intrinsics are called.
#define HONE_TARGET __attribute__((target("avx512f,avx512bw,avx512vnni,avx512bf16")))
#include "engine/kernels/narrow/vector_tiles-inl.h"

struct Words {
  static constexpr int kLanes = 16, kRows = 8;
  using Left = __v16si;
  using Right = __v16si;
  HONE_TARGET static Left left(int32_t word) { return Left(_mm512_set1_epi32(word)); }
  HONE_TARGET static Right right(const float* words) { return Right(_mm512_loadu_si512(words)); }
};

struct Pairs : Words {
  using Sum = __v16sf;
  HONE_TARGET static Sum dot(Sum sum, Left a, Right b) { return _mm512_dpbf16_ps(sum, __m512bh(a), __m512bh(b)); }
};

struct Quads : Words {
  using Sum = __v16si;
  HONE_TARGET static Sum dot(Sum sum, Left a, Right b) {
    return Sum(_mm512_dpbusd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
  }
};
#undef HONE_TARGET

}  // namespace avx512

void avx512_bfloat16(const Dots& dots) { avx512::multiply_in_vectors<avx512::Pairs>(dots); }
void avx512_bytes(const Dots& dots) { avx512::multiply_in_vectors<avx512::Quads>(dots); }

}  // namespace hone::dots
#endif
