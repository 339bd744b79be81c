// Into and out of the whole numbers that 8-bit operators compute with.
#pragma once

#include <vector>

#include "engine/kernels/fixed_point.h"

namespace hone {

/// An 8-bit activation in memory: its real values, or else a byte for each, counted from its type's lowest.
struct Quantized {
  float* values = nullptr;
  bool in_bytes = false;
  float scale = 1;
  int zero = 0;  ///< The byte that stands for 0.

  uint8_t* bytes() const { return reinterpret_cast<uint8_t*>(values); }
};

/// Each copies `count` values from number `first` on.
void read_bytes(const Quantized& from, int64_t first, int64_t count, uint8_t* to);
void read_steps(const Quantized& from, int64_t first, int64_t count, float* to);

/// What makes a layer's output of its sums of products, with LiteRT's rounding.
struct Rescaling {
  struct Channel {
    int64_t bias = 0;
    int64_t largest_sum = 0;  ///< Without the bias.
    Multiplier multiplier;
    double factor = 0;  ///< Unless 0, it takes the multiplier's place, and the result is rounded only once.
  };

  Rescaling(const Grid& grid, std::vector<Channel> channels);

  Grid grid;
  std::vector<Channel> channels;
  bool rectified;  ///< Whether the lowest result is 0.
  // The same as vectors take them. They serve each line of channels in which no value needs more than 32 bits.
  std::vector<int32_t> biases, mantissas, shifts;
  std::vector<int32_t> offsets;  ///< For a Rectifier: half of the shift's unit, or a constant channel's result.
  std::vector<char> plain_lines;
};

/// A block of sums, and where it goes.
struct SumBlock {
  const float* sums = nullptr;
  bool integers = false;  ///< Whether they are int32, and not whole floats.
  int64_t stride = 0;
  int64_t rows = 0;
  int64_t first_row = 0;  ///< In the output.
  int first_channel = 0;  ///< A multiple of kLine.
  int channels = 0;
};

void rescale(const Rescaling& rescaling, const SumBlock& block, const Quantized& to);

}  // namespace hone
