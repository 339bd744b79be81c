#pragma once

#include "engine/data/readers/reader.h"

namespace hone {

/// The targets in an NPY, NPZ, IDX or raw file, for the samples of `dataset`. The caller compares the counts.
Annotation read_array_targets(const Path& path, const ModelPort& output, Dataset& dataset);

}  // namespace hone
