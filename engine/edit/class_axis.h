// Follows a detector's classes from its heads through the operators that move them about.
#pragma once

#include <map>

#include "engine/plan/plan.h"

namespace hone {

/// The axis of a tensor that holds classes. It is made of groups of `period` values, each of which ends with them.
struct ClassAxis {
  int axis = 0;
  int period = 1;
};

using ClassAxes = std::map<int, ClassAxis>;  ///< By tensor.

/// Gives these tensors, and all that are made from them, `more` classes, and makes them float32. Rewrites the
/// constants that say their sizes. `plan` is that of the graph before. Throws for an operator that mixes the
/// classes.
void grow_class_axes(Graph& graph, const Plan& plan, ClassAxes axes, int more);

}  // namespace hone
