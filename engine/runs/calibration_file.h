// A run's calibration.npz.
#pragma once

#include "engine/train/calibration.h"

namespace hone {

/// `weights` is the trained graph that was measured.
void write_calibration(const Path& run, const Calibration& calibration, const Graph& weights);
/// None if the run has no such file, or has one for other weights. Throws if the file is damaged.
std::optional<Calibration> read_calibration(const Path& run, const Graph& weights);

}  // namespace hone
