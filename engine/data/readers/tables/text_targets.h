#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// The targets in a text file, for the samples of `dataset`: a class number, a class name or a row of values on
/// each line. The caller compares the counts.
Annotation read_text_targets(const Path& path, std::optional<DecimalMark> decimal, Dataset& dataset);

}  // namespace hone
