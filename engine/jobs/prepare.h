#pragma once

#include "engine/setup/setup.h"

namespace hone {

/// What a new run with these settings would do: set_up_training(), with the weights of any run to start from.
Setup prepare(const Settings& settings, const Progress& progress = {}, const Setup* lender = nullptr);

struct Estimate {
  double seconds = 0;
  int64_t memory_bytes = 0;
};

/// The cost of the whole run, from timing a few samples of each stage.
Estimate estimate(const Task& task);

}  // namespace hone
