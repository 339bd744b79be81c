// The kernels of dots.h, each compiled for instructions that a processor may lack.
#pragma once

#include "engine/kernels/narrow/dots.h"

namespace hone::dots {

#if defined(__x86_64__)
void amx_bfloat16(const Dots& dots);
void amx_bytes(const Dots& dots);
void avx512_bfloat16(const Dots& dots);
void avx512_bytes(const Dots& dots);
void avx_vnni_bytes(const Dots& dots);
void avx2_bytes(const Dots& dots);
#elif defined(__aarch64__)
void neon_bfloat16(const Dots& dots);
void neon_bytes(const Dots& dots);
#endif
void plain_bfloat16(const Dots& dots);

}  // namespace hone::dots
