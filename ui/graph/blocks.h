// The stages of a long graph, each of which can be drawn as one node.
#pragma once

#include <QString>

#include "engine/plan/plan.h"

namespace hone::ui {

struct Block {
  std::vector<int> operators;  ///< They run one after the other, so no path leaves the block and comes back.
  QString title;               ///< Says what repeats in it, if anything does.
  QString summary;             ///< How many operators of each kind it has.
};

/// A block ends where the size of the feature maps changes. `operators` are those to be drawn, in running order.
/// Empty if they are few.
std::vector<Block> find_blocks(const Plan& plan, const std::vector<int>& operators);

}  // namespace hone::ui
