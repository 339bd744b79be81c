#pragma once

#include "engine/format/file.h"

namespace hone {

/// Whether it is the folder of an nnpackage.
bool is_package(const Path& path);

/// For the folder of an nnpackage, its first model; for a path into a bundle, the bundle; any other path as it is.
/// Throws if the manifest is not sound, or names a file outside the folder.
Path model_file_of(const Path& path);

}  // namespace hone
