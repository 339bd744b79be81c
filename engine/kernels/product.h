#pragma once

#include <cstdint>

#include "engine/kernels/bounds.h"

namespace hone {

/// Where the entries along one axis of a matrix lie: at `table[i]`, or without a table at `i x stride`.
struct Offsets {
  int stride = 0;
  const int* table = nullptr;

  int64_t operator[](int64_t i) const { return table ? table[i] : i * stride; }
};

inline constexpr int kMostGatedDepth = 256;

/// C = bias + A B, read and written in place:
///
///     c[c_rows[m] + n] = bias[n] + sum over k of a[a_rows[m] + a_depth[k]] x b[b_depth[k] + n]
///
/// A window's cell lies at its pixel's offset plus its tap's, so tables turn this one product into a convolution,
/// its input's gradient and its filter's gradient, with no im2col. Either both depth axes have tables or neither
/// has.
struct Product {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  const float* a = nullptr;
  Offsets a_rows;
  Offsets a_depth;
  const float* b = nullptr;
  Offsets b_depth;
  /// Whether B comes from pack_panels(). Its b_depth then counts in rows of panel_width(columns), and this is the
  /// distance between panels.
  int64_t b_panel = 0;
  float* c = nullptr;
  Offsets c_rows;
  Write write = Write::Replace;  ///< Write::Gate needs a depth of at most kMostGatedDepth.
  const float* bias = nullptr;
  Bounds bounds;
};

/// The result has the same bits for any number of threads.
void multiply(const Product& product, int threads = 1);

/// Products of one shape, whose operands lie at these distances from each other.
struct Repeats {
  int count = 1;
  int a = 0, b = 0, c = 0;
};

/// For many small products, each of which stays in the cache whole.
void multiply_each(const Product& first, const Repeats& repeats);

/// The columns of B that the register tile takes at once, on the current instruction set.
int panel_width(int columns);
/// Room for the panels of a B with so many columns, on any instruction set.
int64_t packed_size(int columns, int depth);
/// Writes share `part` of the panels of B, given its transpose: `columns` rows of `depth` values.
void pack_panels(const float* transposed, int columns, int depth, float* panels, int part, int parts);

}  // namespace hone
