#pragma once

#include "engine/runs/project.h"

namespace hone {

/// Writes steps.csv, epochs.csv and marks.csv, which read_curves() reads.
void write_curves(const Path& run, const Curves& curves);

}  // namespace hone
