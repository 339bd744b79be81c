#pragma once

#include "engine/model/model.h"
#include "engine/runs/project.h"

namespace hone::ui {

/// A model or a project, as read.
struct Opened {
  Model model;
  Project project;  ///< Its folder need not exist yet.
};

/// Reads a project, or a model with the project that the studio keeps for it. `overrides` replace stored settings.
Opened open_path(const Path& path, const Settings& overrides = {});

}  // namespace hone::ui
