#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// Indices into a dataset, each list ascending.
struct Split {
  std::vector<int> train;
  std::vector<int> validation;
  std::vector<std::string> warnings;  ///< Duplicates, conflicting labels, classes too small to validate.
};

/// Sets about `fraction` of `samples` aside, the same share of every class, and never parts duplicates or the
/// windows of one recording. `classes` has one number for each sample of the dataset, or is empty for regression.
Split split_dataset(const Dataset& dataset, const std::vector<int>& samples, const std::vector<int>& classes,
                    double fraction, uint64_t seed);

/// At most so many of the samples, drawn the same way each time.
std::vector<int> some_of(std::vector<int> samples, size_t most);

/// A warning if separate validation data repeats samples of the training data, or else nothing.
std::vector<std::string> check_overlap(const Dataset& train, const Dataset& validation);

}  // namespace hone
