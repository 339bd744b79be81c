#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// `count` inputs that are made from these samples, but lie far from them: pictures are turned, moved and blended,
/// sounds are made-up words, and other samples are mixed and shaken. They keep no class. Each follows from the seed
/// and its index, and is made on demand.
Dataset distorted_samples(const Dataset& dataset, std::vector<int> samples, size_t count, uint64_t seed);

}  // namespace hone
