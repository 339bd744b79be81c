#pragma once

#include "engine/plan/plan.h"
#include "engine/train/examples.h"
#include "engine/train/recipe.h"

namespace hone {

/// All that decides what a run computes.
struct Training {
  Graph graph;
  Objective objective;
  Examples train;
  Examples validation;
  Recipe recipe;

  int64_t steps_per_epoch() const { return (std::ssize(train) + recipe.batch - 1) / recipe.batch; }
};

}  // namespace hone
