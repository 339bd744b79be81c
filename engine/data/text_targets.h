#pragma once

#include "engine/data/open.h"

namespace hone {

/// Gives a dataset the targets in the text file `request.targets`: a class number, a class name or a row of values
/// on each line. The caller compares the counts.
void read_text_targets(const DataRequest& request, Dataset& dataset);

}  // namespace hone
