#pragma once

#include <string>
#include <vector>

#include "engine/format/file.h"

namespace hone {

/// Class names, one a line, in output order. A blank line before the last name is a class without a name.
std::vector<std::string> parse_labels(const Bytes& text);

/// The same from a user's file. Throws if it has no names, or a blank line that leaves their numbers in doubt.
std::vector<std::string> read_labels(const Path& path);

}  // namespace hone
