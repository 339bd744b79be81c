#pragma once

#include "engine/setup/task.h"

namespace hone {

struct RateProbe {
  std::vector<float> rates;
  std::vector<float> losses;  ///< Smoothed.
  float suggested = 0;        ///< A tenth of the rate with the lowest loss.
};

/// Trains the last stage's layers for some steps, at a rate that grows from 1e-6 to 1, until the loss runs away.
RateProbe probe_learning_rate(const Task& task, const Progress& progress = {});

}  // namespace hone
