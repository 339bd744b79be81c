#pragma once

#include "engine/data/folder.h"
#include "engine/data/open.h"

namespace hone {

/// Decodes every photo once, and keeps as many as the cache holds. The labels, if any, become the classes.
/// `dataset` holds what was skipped so far.
Dataset open_photos(const std::vector<Listed>& photos, const DataRequest& request, const DataShapes& shapes,
                    Dataset dataset, const Progress& progress);

}  // namespace hone
