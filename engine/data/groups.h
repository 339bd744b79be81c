// Samples that are not independent, and so must never lie on both sides of a split.
#pragma once

#include "engine/data/dataset.h"

namespace hone {

/// Samples that stay together: a group of the dataset with its copies or, where it has no groups, duplicates. They
/// are in the order of their first samples, and ascending within. A group without any of `samples`, which are
/// ascending, is there too, empty.
std::vector<std::vector<int>> find_groups(const Dataset& dataset, const std::vector<int>& samples);

/// The number of equally large groups that would tell as much as these do: (sum of sizes)^2 / sum of squared sizes.
double effective_count(const std::vector<std::vector<int>>& groups);

/// The dataset with the groups of each pair of samples joined. A sample without a group counts as one by itself.
Dataset join_groups(Dataset dataset, const std::vector<std::pair<int, int>>& pairs);

/// Deals the groups out class by class, the largest first. Returns each sample's turn, by its index in the dataset:
/// turn % k cuts the samples into k stratified folds, for any k up to 6.
std::vector<int> deal_turns(const Dataset& dataset, const std::vector<int>& samples,
                            const std::vector<int>& classes, uint64_t seed);

}  // namespace hone
