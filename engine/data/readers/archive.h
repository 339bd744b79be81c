#pragma once

#include "engine/model/path.h"

namespace hone {

/// A temporary folder with the files of a ZIP archive, which lasts as long as the program. If the archive has
/// everything in one folder, that one.
Path unpacked_folder(const Path& archive);

}  // namespace hone
