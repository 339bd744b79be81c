#pragma once

#include "engine/data/folder.h"
#include "engine/data/open.h"

namespace hone {

/// By its extension.
bool is_table(const Path& path);

/// Opens tables as rows or as windows. `request.targets` names columns. `dataset` holds what was skipped so far.
Dataset open_tables(const std::vector<Listed>& files, const DataRequest& request, const DataShapes& shapes,
                    Dataset dataset, const Progress& progress);

}  // namespace hone
