#pragma once

#include "engine/model/graph.h"

namespace hone {

/// An output index along one axis is `share` of input `high`, and the rest of input `low`.
struct Blend {
  int low;
  int high;
  float share;
};

/// For each index along an axis of a resizing operator's output.
std::vector<Blend> blends(const Operation& operation, int input, int output);

}  // namespace hone
