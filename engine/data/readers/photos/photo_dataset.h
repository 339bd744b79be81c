#pragma once

#include "engine/data/readers/reader.h"

namespace hone {

/// Decodes every photo once, and keeps as many as the cache holds. The labels, if any, become the classes.
/// `dataset` holds what was skipped so far.
Dataset open_photos(const std::vector<Listed>& photos, Reading& reading, Dataset dataset);

}  // namespace hone
