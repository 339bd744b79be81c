#pragma once

#include "engine/backends/batch.h"
#include "engine/train/snapshot.h"

namespace hone {

/// Sums over samples, so that each counts once however the batches fall.
struct Tally {
  int64_t samples = 0;
  double loss = 0;
  double accuracy = 0;
  double judged = 0;

  void add(const SampleLoss& sample) {
    ++samples;
    loss += sample.loss;
    accuracy += sample.accuracy * sample.judged;
    judged += sample.judged;
  }
  void add(const Batch& batch) {
    for (const SampleLoss& sample : std::span(batch.losses).first(batch.size)) add(sample);
  }
  Score score() const { return score_of(loss / static_cast<double>(samples), accuracy / judged); }
};

}  // namespace hone
