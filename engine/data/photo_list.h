#pragma once

#include <optional>

#include "engine/data/folder.h"
#include "engine/data/open.h"

namespace hone {

/// The photos that the table at `request.path` lists, or nothing if it has no column of photos' paths. Paths count
/// from the table's folder. The labels are in the column `request.targets`, or else in the only other column or the
/// one called "label" or "class". Rows that lack a path or a label are added to the dataset's skipped.
std::optional<std::vector<Listed>> read_photo_list(const DataRequest& request, Dataset& dataset);

}  // namespace hone
