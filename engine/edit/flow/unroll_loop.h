#pragma once

#include "engine/edit/flow/inliner.h"

namespace hone {

/// Copies a WHILE's body for as long as its condition holds, and returns the variables' last values. Adds the
/// number of steps to `steps`. Throws if that depends on the data.
/// A body that returns a sequence copies all of it in each step, to set one row. With `collect_rows`, the rows are
/// joined once instead; this throws unless each step sets a whole row, and every row is set.
Inliner::Tensors unroll_loop(Inliner& inliner, const Operation& loop, Inliner::Tensors variables, bool collect_rows,
                             int64_t& steps);

}  // namespace hone
