#include "engine/kernels/cpu.h"
#include "engine/kernels/narrow/targets.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace hone {
namespace {

#if defined(__x86_64__)
struct Extensions {
  bool avx512_vnni, avx512_bf16, avx_vnni, amx;
};

Extensions find_extensions() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0, more = 0, unused = 0;
  __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
  if (eax >= 1) __get_cpuid_count(7, 1, &more, &unused, &unused, &unused);
  const auto has = [](unsigned bits, int bit) { return (bits >> bit & 1) == 1; };
  // Linux saves the tiles only for a program that has asked.
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  const bool amx =
      has(edx, 22) && has(edx, 24) && has(edx, 25) && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return {has(ecx, 11), has(more, 5), has(more, 4), amx};
}

std::vector<DotKernel> special_kernels(bool bytes) {
  static const Extensions has = find_extensions();
  const std::string set = current_instruction_set();
  const bool avx512 = set.starts_with("AVX3"), avx2 = avx512 || set == "AVX2";
  const std::pair<bool, DotKernel> all[]{
      {avx512 && has.amx, {"AMX", bytes ? dots::amx_bytes : dots::amx_bfloat16, 0, true}},
      {avx512 && has.avx512_bf16 && !bytes, {"AVX-512 BF16", dots::avx512_bfloat16}},
      {avx512 && has.avx512_vnni && bytes, {"AVX-512 VNNI", dots::avx512_bytes}},
      {avx2 && has.avx_vnni && bytes, {"AVX-VNNI", dots::avx_vnni_bytes}},
      {avx2 && bytes, {"AVX2", dots::avx2_bytes}}};
  std::vector<DotKernel> kernels;
  for (const auto& [present, kernel] : all) {
    if (present) kernels.push_back(kernel);
  }
  return kernels;
}
#else
std::vector<DotKernel> special_kernels(bool bytes) {
  if (current_instruction_set() != "NEON") return {};
  if (bytes && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)) return {{"SDOT", dots::neon_bytes, 128}};
  if (!bytes && (getauxval(AT_HWCAP2) & HWCAP2_BF16)) return {{"BFDOT", dots::neon_bfloat16}};
  return {};
}
#endif

}  // namespace

std::vector<DotKernel> dot_kernels(Word word) {
  std::vector<DotKernel> kernels = special_kernels(word == Word::Bytes);
  if (word == Word::BFloat16) kernels.push_back({"plain", dots::plain_bfloat16});
  return kernels;
}

}  // namespace hone
