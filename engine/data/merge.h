#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// The samples of all parts in turn, with their classes matched by name. A sample of the second part is named
/// "2: NAME", and so on. Throws if the parts are not alike; `paths` are for that message.
Dataset merge_datasets(std::vector<Dataset> parts, const std::vector<Path>& paths);

}  // namespace hone
