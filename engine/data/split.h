#pragma once

#include <functional>
#include <map>
#include "engine/data/dataset.h"

namespace hone {

/// Indices into a dataset, each list ascending.
struct Split {
  std::vector<int> train;
  std::vector<int> validation;
  std::vector<std::string> warnings;  ///< Duplicates, conflicting labels, classes too small to validate.
};

/// Sets about `fraction` of `samples` aside, and never parts a group: see find_groups(). A group's side follows
/// from its own first sample, so other samples may come and go. `classes` has one number for each sample of the
/// dataset, or is empty for regression.
Split split_dataset(const Dataset& dataset, const std::vector<int>& samples, const std::vector<int>& classes,
                    double fraction, uint64_t seed);

/// The same, where `choose` puts each of the groups on a side.
Split split_dataset(const Dataset& dataset, const std::vector<int>& samples, const std::vector<int>& classes,
                    double fraction, const std::function<void(std::vector<std::vector<int>>, Split&)>& choose);

/// Keeps count, by class, while groups are put on their sides.
class Sides {
 public:
  Sides(const std::vector<std::vector<int>>& groups, const std::vector<int>& classes, Split& split);

  /// Moves the group's samples to validation, unless a class would lose its last training sample.
  void set_aside(std::vector<int>& group);

  std::map<int, int> totals;
  std::map<int, int> taken;

 private:
  const std::vector<int>& classes_;
  Split& split_;
};

/// How many of the samples each class has. Without classes, all count as class 0.
std::map<int, int> count_classes(const std::vector<int>& samples, const std::vector<int>& classes);

/// At most so many of the samples, drawn the same way each time.
std::vector<int> some_of(std::vector<int> samples, size_t most);

/// A warning if separate validation data repeats samples of the training data, or else nothing.
std::vector<std::string> check_overlap(const Dataset& train, const Dataset& validation);

}  // namespace hone
