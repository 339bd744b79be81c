// Segmentation data: a folder "images" beside a folder "masks", whose files have the same names but for the
// extension.
#pragma once

#include "engine/data/folder.h"
#include "engine/data/open.h"

namespace hone {

bool holds_masks(const std::vector<Listed>& files);

/// Each target has the class of every pixel of the model's output: a mask's palette index or grey level. Where
/// masks hold only 0 and 255, that is class 1; otherwise 255 marks a pixel without a class, and becomes -1.
Dataset open_masked_photos(const std::vector<Listed>& files, const DataRequest& request, const DataShapes& shapes,
                           const Progress& progress);

}  // namespace hone
