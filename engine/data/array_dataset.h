#pragma once

#include "engine/data/open.h"

namespace hone {

/// Opens an NPY, NPZ, IDX or raw file, and its targets.
Dataset open_arrays(const DataRequest& request, const DataShapes& shapes, const Progress& progress);

}  // namespace hone
