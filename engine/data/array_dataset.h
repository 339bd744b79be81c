#pragma once

#include "engine/data/open.h"

namespace hone {

/// Opens an NPY, NPZ, IDX or raw file, with the targets of an NPZ unless the request names others.
Dataset open_arrays(const DataRequest& request, const DataShapes& shapes, const Progress& progress);

/// Gives a dataset the targets in such a file. The caller compares the counts.
void read_array_targets(const Path& path, const DataShapes& shapes, Dataset& dataset);

}  // namespace hone
