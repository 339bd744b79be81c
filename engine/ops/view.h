#pragma once

#include "engine/model/error.h"
#include "engine/ops/meaning.h"

namespace hone {

/// An output that is input 0 under another shape. It shares that input's memory, and so does its gradient, so it
/// has no kernel.
struct View : Meaning {
  View(const Node& node, Shape shape, bool widens = false) : Meaning(node) {
    require(elements(shape) == node.size(0), "{} cannot be reshaped to {}", to_string(node.shape(0)),
            to_string(shape));
    traits_.shapes = {std::move(shape)};
    traits_.view = true;
    traits_.widens = widens;
  }
};

}  // namespace hone
