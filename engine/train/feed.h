#pragma once

#include <atomic>

#include "engine/backends/executor.h"
#include "engine/model/progress.h"
#include "engine/train/features.h"

namespace hone {

/// Fills batches from examples, in parallel.
class Feed {
 public:
  explicit Feed(Examples examples);

  const Examples& examples() const { return examples_; }

  /// See Sample::lasting.
  void set_lasting(const Random& random) { examples_.lasting = random; }

  /// Runs every example through `front` once. From then on, batches hold its outputs in place of the examples.
  void cache(Executor& front, const Progress& progress);

  /// The same, where those outputs are known.
  void cache(const Features& features);

  /// Reads every example once, where that is costly. From then on, batches hold those inputs.
  void keep_inputs();

  /// `samples` are indices into the dataset. With `random`, they are augmented, each by a stream of its own.
  void fill(std::span<const int> samples, const std::optional<Random>& random, Batch& batch) const;

  /// Calls `visit(samples)` after filling the batch with each next part of the examples.
  void each_batch(Batch& batch, const std::function<void(std::span<const int>)>& visit,
                  const std::optional<Random>& random = {}) const;

 private:
  friend class Filling;

  void load(std::span<const int> samples, int place, const std::optional<Random>& random, Batch& batch) const;

  Examples examples_;
  int64_t sample_floats_;
  std::vector<float> cached_;
  std::vector<int64_t> cached_at_;  ///< By index in the dataset.
};

/// Feed::fill(), a sample at a time, so that it can begin while another batch trains.
class Filling : public SpareWork {
 public:
  /// All but `random` must last until finish().
  Filling(const Feed& feed, std::span<const int> samples, const std::optional<Random>& random, Batch& batch);

  bool advance() override;
  void finish();

 private:
  const Feed& feed_;
  std::span<const int> samples_;
  std::optional<Random> random_;
  Batch& batch_;
  std::atomic<int> next_ = 0;
};

/// The activations that the part of a plan with gradients reads from the frozen part before it, and any outputs
/// of that part. Empty if that front does too little work to be worth keeping.
std::vector<int> frozen_frontier(const Plan& plan);

}  // namespace hone
