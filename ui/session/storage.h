// Where the studio keeps things that the user has not placed.
#pragma once

#include <QSettings>
#include <QStringList>

#include "engine/project/settings.h"

namespace hone::ui {

/// The project of a model that was opened on its own. It exists from the first run or save.
Path default_project(const Path& model);
bool is_default_project(const Path& folder);

/// What was being looked at in a project.
QSettings view_state(const Path& project);

/// Copies the built-in sample to where the engine can read it, and returns its settings.
Settings install_sample();

/// Models and projects, the latest first.
QStringList recent_files();
void add_recent_file(const Path& path);

}  // namespace hone::ui
