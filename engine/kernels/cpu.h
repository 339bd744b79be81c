// The processor's vector instructions and floating-point mode.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hone {

/// Those that this build has kernels for and this processor can run, best first, as "AVX3", "AVX2" or "NEON".
std::vector<std::string> instruction_sets();
std::string current_instruction_set();
/// For the whole program; call it while no kernel runs. Returns false if `name` is not among instruction_sets().
bool use_instruction_set(std::string_view name);

/// Treats denormal numbers as zero on this thread while it lives. They cost a hundred cycles each, and decaying
/// moments and vanishing gradients are full of them.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  uint64_t saved_;
};

}  // namespace hone
