#include "engine/kernels/product.h"

#include <array>
#include <utility>

#include "engine/kernels/rows.h"
#include "engine/kernels/share.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/product.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hone::HWY_NAMESPACE {
namespace {

constexpr int kMaxVectors = kManyRegisters ? 4 : 2;

/// As many rows as the vector registers hold, and few enough that each keeps its pointer in a general register.
constexpr int tile_rows(int vectors) { return vectors == 1 || (kManyRegisters && vectors < 4) ? 8 : 6; }

/// A run of rows within one panel of columns and one stretch of the depth.
struct Strip {
  const Product& product;
  int first_row, last_row;
  int column, columns;
  int first_k, last_k;
  const float* b;
  int64_t next_b;  ///< From here to the same place in the strip that follows, or 0.
  bool fetch_c;    ///< Whether C is too large to be in cache.
  Write write;
  Bounds bounds;
};

template <class D, int kRows, int kVectors, bool kTables>
HWY_INLINE void tile(const Strip& strip, int row) {
  const D d;
  constexpr int kWidth = kLanes<D>;
  const Product& product = strip.product;
  hn::Vec<D> sums[kRows][kVectors];
  const float* a[kRows];
  HONE_UNROLL for (int m = 0; m < kRows; ++m) a[m] = product.a + product.a_rows[row + m];
  HONE_UNROLL for (int v = 0; v < kVectors; ++v) {
    const auto start =
        product.bias && strip.first_k == 0 ? hn::LoadU(d, product.bias + strip.column + v * kWidth) : hn::Zero(d);
    HONE_UNROLL for (int m = 0; m < kRows; ++m) sums[m][v] = start;
  }

  for (int m = 0; strip.fetch_c && m < kRows; ++m) {
    const float* c = product.c + strip.column + product.c_rows[row + m];
    HONE_UNROLL for (int v = 0; v < kVectors; ++v) __builtin_prefetch(c + v * kWidth, 1);
  }

  const auto add_term = [&](int64_t a_offset, const float* b) HWY_ATTR {
    hn::Vec<D> right[kVectors];
    HONE_UNROLL for (int v = 0; v < kVectors; ++v) right[v] = hn::LoadU(d, b + v * kWidth);
    HONE_UNROLL for (int m = 0; m < kRows; ++m) {
      const auto left = hn::Set(d, a[m][a_offset]);
      HONE_UNROLL for (int v = 0; v < kVectors; ++v) sums[m][v] = hn::MulAdd(left, right[v], sums[m][v]);
    }
  };
  if constexpr (kTables) {
    const int* a_table = product.a_depth.table + strip.last_k;
    const int* b_table = product.b_depth.table + strip.last_k;
    for (int64_t k = strip.first_k - strip.last_k; k != 0; ++k) add_term(a_table[k], strip.b + b_table[k]);
  } else {
    const int64_t a_stride = product.a_depth.stride;
    const int64_t b_stride = product.b_depth.stride;
    int64_t a_offset = strip.first_k * a_stride;
    const float* b = strip.b + strip.first_k * b_stride;
    // The first tiles of a strip each fetch one vector's columns of the next, which would otherwise wait on memory.
    const int turn = (row - strip.first_row) / kRows;
    const int64_t ahead = strip.next_b + turn * kWidth;
    int k = strip.last_k - strip.first_k;
    if (strip.next_b != 0 && turn < kVectors) {
      for (; k != 0; --k, a_offset += a_stride, b += b_stride) {
        __builtin_prefetch(b + ahead, 0, 2);
        add_term(a_offset, b);
      }
    }
    for (; k != 0; --k, a_offset += a_stride, b += b_stride) add_term(a_offset, b);
  }

  const int columns = strip.columns;
  float* const c_start = product.c + strip.column;
  const Offsets c_rows = product.c_rows;
  with_writer(d, strip.write, strip.bounds, columns < kVectors * kWidth, [&](auto write) HWY_ATTR {
    HONE_UNROLL for (int m = 0; m < kRows; ++m) {
      float* c = c_start + c_rows[row + m];
      HONE_UNROLL for (int v = 0; v < kVectors; ++v)
          write(sums[m][v], c + v * kWidth, v == kVectors - 1 ? columns - v * kWidth : kWidth);
    }
  });
}

/// Whole tiles of kRows, and then lower tiles for the rest.
template <class D, int kRows, int kVectors, bool kTables>
HWY_NOINLINE void tiles(const Strip& strip, int row) {
  for (int left = strip.last_row - row; left >= kRows; left -= kRows, row += kRows) {
    // A last tile of one or two rows waits on its own sums, so two middling tiles are faster.
    if (kRows > 4 && left > kRows && left <= kRows + 2) break;
    tile<D, kRows, kVectors, kTables>(strip, row);
  }
  if constexpr (kRows > 1) {
    if (row < strip.last_row) tiles<D, (kRows > 4 ? kRows - 2 : kRows - 1), kVectors, kTables>(strip, row);
  }
}

template <class D, int kVectors>
void run_strip(const Strip& strip) {
  if constexpr (kVectors > 1) {
    if (strip.columns <= (kVectors - 1) * kLanes<D>) return run_strip<D, kVectors - 1>(strip);
  } else if constexpr (kLanes<D> > kLanes<Narrow>) {
    if (strip.columns <= kLanes<Narrow>) return run_strip<Narrow, 1>(strip);
  }
  if (strip.product.a_depth.table) return tiles<D, tile_rows(kVectors), kVectors, true>(strip, strip.first_row);
  tiles<D, tile_rows(kVectors), kVectors, false>(strip, strip.first_row);
}

}  // namespace

int PanelWidth(int columns) {
  // Equal panels: 96 columns run faster as two of 48 than as 64 and 32.
  const int vectors = (columns + kLanes<Full> - 1) / kLanes<Full>;
  const int panels = std::max(1, (vectors + kMaxVectors - 1) / kMaxVectors);
  return std::max(1, (vectors + panels - 1) / panels) * kLanes<Full>;
}

void Multiply(const Product& product, const Share& rows, const Share& columns) {
  const int width = PanelWidth(product.columns);
  // A stretch of one panel stays in the first-level cache, and a block of A's rows in the second.
  constexpr int kPanelFloats = 6 * 1024;
  constexpr int kBlockFloats = 24 * 1024;
  const int most_depth = product.write == Write::Gate ? kMostGatedDepth : kPanelFloats / width;
  const int stretches = std::max(1, (product.depth + most_depth - 1) / most_depth);
  const int64_t block =
      round_up(std::max(1, kBlockFloats / std::max(product.depth / stretches, product.columns)), 24);
  for (int64_t row = rows.begin; row < rows.end; row += block) {
    for (int stretch = 0; stretch < stretches; ++stretch) {
      const Share depth(product.depth, stretch, stretches);
      for (int column = static_cast<int>(columns.begin); column < columns.end; column += width) {
        const auto b_column = [&](int64_t at) { return product.b_panel ? at / width * product.b_panel : at; };
        const int64_t next =
            column + width < columns.end
                ? b_column(column + width)
                : b_column(columns.begin) + (stretch + 1 < stretches ? depth.size() * product.b_depth.stride : 0);
        run_strip<Full, kMaxVectors>(
            {product, static_cast<int>(row), static_cast<int>(std::min(row + block, rows.end)), column,
             std::min(width, product.columns - column), static_cast<int>(depth.begin), static_cast<int>(depth.end),
             product.b + b_column(column), next - b_column(column),
             stretch == 0 && int64_t{product.rows} * product.columns > kBlockFloats,
             stretch > 0 ? Write::Add : product.write, stretch == stretches - 1 ? product.bounds : Bounds()});
      }
    }
  }
}

void MultiplyEach(Product product, const Repeats& repeats) {
  const int width = PanelWidth(product.columns);
  for (int index = 0; index < repeats.count; ++index) {
    for (int column = 0; column < product.columns; column += width) {
      run_strip<Full, kMaxVectors>({product, 0, product.rows, column, std::min(width, product.columns - column), 0,
                                    product.depth, product.b + column, repeats.b, false, product.write,
                                    product.bounds});
    }
    product.a += repeats.a, product.b += repeats.b, product.c += repeats.c;
  }
}

}  // namespace hone::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hone {

HWY_EXPORT(PanelWidth);
HWY_EXPORT(Multiply);
HWY_EXPORT(MultiplyEach);

void multiply_each(const Product& first, const Repeats& repeats) {
  HWY_DYNAMIC_DISPATCH(MultiplyEach)(first, repeats);
}

int panel_width(int columns) { return HWY_DYNAMIC_DISPATCH(PanelWidth)(columns); }

void multiply(const Product& product, int threads) {
  if (product.rows == 0 || product.columns == 0) return;
  const int parts = parts_for(threads, int64_t{product.rows + 8} * product.columns * product.depth);
  const int width = parts > 1 ? panel_width(product.columns) : 1;
  const bool by_columns = product.columns > product.rows && product.columns >= 2 * parts * width;
  in_parts(parts, [&](int part) {
    const Share rows = by_columns ? Share(product.rows, 0, 1) : Share(product.rows, part, parts);
    const Share columns = by_columns ? Share(product.columns, part, parts, width) : Share(product.columns, 0, 1);
    HWY_DYNAMIC_DISPATCH(Multiply)(product, rows, columns);
  });
}

int64_t packed_size(int columns, int depth) {
  return (columns <= 4 * kLine ? round_up(columns, 2 * kLine) : columns + 4 * kLine) * depth;
}

void pack_panels(const float* transposed, int columns, int depth, float* panels, int part, int parts) {
  const int width = panel_width(columns);
  const Share share(columns, part, parts, width);
  for (int64_t column = share.begin; column < share.end; column += width) {
    transpose(transposed + column * depth, depth, std::min<int>(width, static_cast<int>(columns - column)), depth,
              panels + column * depth, width);
  }
}

}  // namespace hone
#endif
