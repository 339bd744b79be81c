#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/model/progress.h"

namespace hone {

/// Lays rows of `width` values out in the unit square, so that near rows stay near. As in UMAP, it starts from the
/// principal components, pulls each row to its nearest neighbours, and pushes it from random others. Finding those
/// takes time with the square of the rows' number.
std::vector<std::array<float, 2>> project_to_plane(std::span<const float> rows, int width,
                                                   const Progress& progress);

}  // namespace hone
