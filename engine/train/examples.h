#pragma once

#include <optional>

#include "engine/data/transforms/normalization.h"
#include "engine/data/transforms/transform.h"
#include "engine/edit/flow/streaming.h"
#include "engine/problems/problem.h"

namespace hone {

/// Samples of a dataset, as the model receives them, with targets in the model's terms.
struct Examples {
  std::shared_ptr<const Dataset> dataset;
  std::vector<int> indices;      ///< Which samples of the dataset.
  Problems problems;             ///< One for each output that has targets. Empty if none has.
  std::vector<Targets> targets;  ///< One for each problem.
  Normalization normalization;
  Augmentation augmentation;
  /// For each sample of the dataset, its group's turn in a deal. Among k folds, it lies in fold turn % k. Empty
  /// unless something cross-validates. A made-up sample is never scored, and has -1. If it is made from those of
  /// turn t, it has -2 - t, and their fold does not train on it.
  std::vector<int> turns;

  std::shared_ptr<const Streaming> stream;  ///< If the model streams.
  bool fires = false;                       ///< Problem::fires() of its first output.
  std::optional<Random> lasting;            ///< From which Sample::lasting follows.

  size_t size() const { return indices.size(); }

  /// At most so many of them, drawn the same way each time.
  Examples some(size_t most) const;

  /// For each sample of the dataset, its class at the first output. Empty unless each sample has one class.
  std::span<const int> classes() const {
    return targets.empty() ? std::span<const int>() : targets.front().classes;
  }

  /// For clips, their windows as samples of their own, each with its clip's target and turn. Else the same.
  Examples by_window() const;
  /// How many those are.
  int64_t window_count() const;

  /// Applies the augmentation, which may draw on the other examples.
  void augment(int index, Sample sample, const Random& random) const;

  /// The dataset's sample `index`, augmented if `random` is given, but not normalized: pictures are 0 to 255.
  void read_plain(int index, const std::optional<Random>& random, std::span<float> input) const;

  /// The same, normalized, and with all problems' targets back to back. Either span may be empty, and is then not
  /// filled.
  void read(int index, const std::optional<Random>& random, std::span<float> input,
            std::span<float> target = {}) const;
  /// What the sample's target at one output means, after the same augmentation.
  Prediction truth(size_t output, int index, const std::optional<Random>& random = {}) const;
};

/// All samples of a dataset, without targets.
Examples all_samples(std::shared_ptr<const Dataset> dataset);

}  // namespace hone
