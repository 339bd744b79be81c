#pragma once

#include <filesystem>

namespace hone {

using Path = std::filesystem::path;

}  // namespace hone
