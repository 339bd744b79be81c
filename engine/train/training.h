#pragma once

#include "engine/edit/precision/weight_storage.h"
#include "engine/plan/plan.h"
#include "engine/train/examples.h"
#include "engine/train/features.h"
#include "engine/train/machine.h"
#include "engine/train/recipe.h"

namespace hone {

/// All that decides what a run computes.
struct Training {
  Graph graph;
  Objective objective;
  Examples train;
  Examples validation;
  Recipe recipe;
  std::vector<WeightStorage> storage;  ///< How the exported file will hold the filters, where that is in 8 bits.
  Machine machine;

  Examples old;     ///< To replay. Usually it has no samples, and it may have no targets.
  Graph untouched;  ///< The model as it was deployed,
  int untouched_logits =
      kNone;  ///< and its tensor in place of the objective's. Only where the run rehearses or tracks agreement.
  std::shared_ptr<const Features> features;  ///< Of `graph` for the training samples, if they are known already.

  int64_t steps_per_epoch(Method method = Method::Steps) const {
    return method == Method::Steps ? (train.window_count() + recipe.batch - 1) / recipe.batch : 1;
  }
};

}  // namespace hone
