// The folder of a project, or of a run in one, may stand in place of a model.
#pragma once

#include "app/terminal/commands.h"

namespace hone::terminal {

/// Fills in the arguments' project and named run, if their model is such a folder.
void find_project(Arguments& arguments);

/// The flags, on top of what the project or the named run has that means something to this command.
Settings settings_for(const Arguments& arguments, Commands command);

/// The same for a command that needs data. Throws WrongUsage without any.
Settings settings_with_data(const Arguments& arguments, Commands command);

/// For a command that would be expected to take a run's weights, and does not.
void note_original_model(const Arguments& arguments);

}  // namespace hone::terminal
