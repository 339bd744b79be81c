#pragma once

#include "engine/project/settings.h"

namespace hone {

/// By setting: a hash of the names, sizes and times of the files that it names.
using FileStamps = std::map<std::string, uint64_t>;

/// Covers the data, the labels and the run to start from, but not the photos that a list names. Reads no contents.
FileStamps stamp_files(const Settings& settings);

}  // namespace hone
