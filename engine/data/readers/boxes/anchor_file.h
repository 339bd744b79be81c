#pragma once

#include <vector>

#include "engine/model/path.h"

namespace hone {

/// x, y, width and height of each anchor in an .npy array or a table. Columns go in that order unless a header
/// names them otherwise, and a file of two columns has sizes of 1. Throws, with the line, for anything else.
std::vector<float> read_anchor_file(const Path& file);

}  // namespace hone
