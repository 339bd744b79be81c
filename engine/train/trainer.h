#pragma once

#include "engine/train/controls.h"
#include "engine/train/outcome.h"
#include "engine/train/state.h"
#include "engine/train/training.h"

namespace hone {

/// Trains from the start, or from `state`. Calls `save` after each epoch and on stopping.
Outcome run_training(const Training& training, Controls& controls, const Observer& observer,
                     const std::function<void(const TrainState&)>& save = {}, std::optional<TrainState> state = {});

}  // namespace hone
