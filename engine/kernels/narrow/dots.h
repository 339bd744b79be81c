// Matrix products in words of 32 bits, each of which holds two bfloat16 values or four bytes along the depth.
// Processors have an instruction that adds the dot product of two such words to a 32-bit sum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace hone {

/// A kernel may round rows, columns and the words of a run up to a multiple of this. So the operands must have
/// room for that, and those further words must be zeros in B and finite in A.
inline constexpr int kDotUnit = 16;
/// The columns in a panel of B.
inline constexpr int kDotPanel = 32;

/// The depth is a list of runs, each of `words` words that follow each other in A. In B, each run takes a whole
/// number of kDotUnit rows.
struct Dots {
  int rows = 0;
  int columns = 0;
  const std::byte* a = nullptr;
  int64_t a_stride = 0;           ///< In bytes, like the runs.
  std::span<const int64_t> runs;  ///< Where each starts in a row of A.
  int words = 0;
  const float* b = nullptr;  ///< A word takes the room of a float, whatever it holds.
  int64_t b_stride = kDotPanel;
  int64_t b_panel = 0;  ///< The distance between panels.
  float* sums = nullptr;
  int64_t sums_stride = 0;
};

struct DotKernel {
  std::string_view name;
  void (*multiply)(const Dots&) = nullptr;
  int centre = 0;      ///< For bytes: what it takes from each one of A before it multiplies.
  bool tiles = false;  ///< Whether it runs on a matrix unit, which is far faster than the vector units.
};

enum class Word {
  BFloat16,  ///< The sums are float32.
  Bytes,     ///< Unsigned in A and signed in B. The sums are int32.
};

/// Those that this processor has within the current instruction set, best first. For bfloat16 the last is plain
/// C++. Bytes may have none, and then the float kernels are the plain path.
std::vector<DotKernel> dot_kernels(Word word);

}  // namespace hone
