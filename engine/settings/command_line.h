#pragma once

#include "engine/settings/settings.h"

namespace hone {

/// The `hone train` line for these settings, quoted for a POSIX shell.
std::string as_command(const Settings& settings, const Path& output);

}  // namespace hone
