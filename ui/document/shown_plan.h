#pragma once

#include "engine/setup/task.h"

namespace hone::ui {

/// The plan that the window shows for these settings. `task` may be null, and `trainable` overrules the settings.
Plan plan_to_show(const Model& model, const Settings& settings, const Task* task,
                  const std::optional<std::vector<int>>& trainable = {});

}  // namespace hone::ui
