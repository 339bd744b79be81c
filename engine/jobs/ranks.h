// What the ranks of a group must agree on before they train.
#pragma once

#include "engine/backends/group.h"
#include "engine/model/error.h"
#include "engine/setup/setup.h"
#include "engine/train/state.h"

namespace hone {

/// Every rank has thrown it, so none waits for another.
struct SharedError : Error {
  using Error::Error;
};

inline bool leads(const Group* group) { return !group || group->rank() == 0; }

/// Returns `set_up()`. In a group, throws SharedError unless every rank has succeeded, with the same model, data
/// and decisions.
std::shared_ptr<const Setup> set_up_together(Group* group,
                                             const std::function<std::shared_ptr<const Setup>()>& set_up);

/// Says how the ranks share a batch, and if some will be idle.
std::string describe_ranks(const Task& task, int ranks);

/// Gives every rank the state of the first.
std::optional<TrainState> share_state(Group& group, const Task& task, std::optional<TrainState> state);

}  // namespace hone
