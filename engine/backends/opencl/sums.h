// The host's side of combine.cl and sums.cl.
#pragma once

#include "engine/backends/opencl/queue.h"

namespace hone::opencl {

/// The operands of a formula of formulas.cl. Those that it does not name may be left out.
struct Combination {
  std::string formula = "COPY";
  /// Outermost first. Where the target's stride is 0, terms are summed.
  std::vector<BoxAxis> axes;
  View target, errors, left, right;
  Finish how = plainly();
  float parameter = 0;
};

/// One axis along which all operands are contiguous.
inline BoxAxis flat(int64_t size) { return {static_cast<int>(size), 1, 1, 1, 1}; }

void combine(Queue& queue, const Combination& combination);

/// How many of `terms` one work-item sums in a first stage, if `items` of them work side by side on other sums.
/// It follows from the sizes alone, and so does the order of the terms.
int span_for(int64_t terms, int64_t items, int least);

/// The second stage, for `sets` matrices of count x columns.
void add_parts(Queue& queue, const View& parts, int count, int columns, const View& target, const Finish& how,
               int sets = 1);

/// Zeroes the gradients of a matrix wherever its values lie on or outside the bounds, and sums each column into
/// any `sums`.
void mask_rows(Queue& queue, const View& errors, const View& values, Bounds bounds, int rows, int columns,
               const View& sums = {}, bool adds = false);

}  // namespace hone::opencl
