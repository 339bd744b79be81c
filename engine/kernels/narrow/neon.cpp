#include "engine/kernels/narrow/targets.h"

#if defined(__aarch64__)
#include <arm_neon.h>

namespace hone::dots {
namespace bfdot {

#define HONE_TARGET __attribute__((target("arch=armv8.2-a+bf16")))
#include "engine/kernels/narrow/vector_tiles-inl.h"

struct Pairs {
  static constexpr int kLanes = 4, kRows = 8;
  using Sum = float32x4_t;
  using Left = bfloat16x8_t;
  using Right = bfloat16x8_t;

  HONE_TARGET static Left left(int32_t word) { return vreinterpretq_bf16_s32(vdupq_n_s32(word)); }
  HONE_TARGET static Right right(const float* words) { return vreinterpretq_bf16_f32(vld1q_f32(words)); }
  HONE_TARGET static Sum dot(Sum sum, Left a, Right b) { return vbfdotq_f32(sum, a, b); }
};
#undef HONE_TARGET

}  // namespace bfdot

namespace sdot {

#define HONE_TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#include "engine/kernels/narrow/vector_tiles-inl.h"

/// The instruction takes signed bytes on both sides, so those of A lose 128.
struct Quads {
  static constexpr int kLanes = 4, kRows = 8;
  using Sum = int32x4_t;
  using Left = int8x16_t;
  using Right = int8x16_t;

  HONE_TARGET static Left left(int32_t word) {
    return veorq_s8(vreinterpretq_s8_s32(vdupq_n_s32(word)), vdupq_n_s8(-128));
  }
  HONE_TARGET static Right right(const float* words) { return vreinterpretq_s8_f32(vld1q_f32(words)); }
  HONE_TARGET static Sum dot(Sum sum, Left a, Right b) { return vdotq_s32(sum, a, b); }
};
#undef HONE_TARGET

}  // namespace sdot

void neon_bfloat16(const Dots& dots) { bfdot::multiply_in_vectors<bfdot::Pairs>(dots); }
void neon_bytes(const Dots& dots) { sdot::multiply_in_vectors<sdot::Quads>(dots); }

}  // namespace hone::dots
#endif
