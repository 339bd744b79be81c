#pragma once

#include "engine/format/file.h"

namespace hone {

/// By its extension: .csv, .tsv or .tab.
bool is_table(const Path& path);
/// The same, or .txt.
bool is_text(const Path& path);

}  // namespace hone
