// Keeping what the model knew: beside each batch of the user's samples, training rehearses the untouched model's
// answers on other inputs, and replays any old samples.
#pragma once

#include "engine/train/feed.h"
#include "engine/train/training.h"

namespace hone {

/// Distorted training samples on which to compare a tuned model with the untouched one. No step trains on them.
Examples probes_for(const Examples& train, size_t count);

/// The untouched model, as the source of targets for Problem::imitation().
class Teacher {
 public:
  Teacher(const Training& training, int batch);

  /// Sets the targets of a batch that has the model's own inputs.
  void answer(Batch& batch);

 private:
  Executor executor_;
  Batch batch_;
};

class Rehearsal {
 public:
  /// `plan` is that of the executor which is to train.
  Rehearsal(const Training& training, const Plan& plan, float strength);

  /// Adds the gradients of rehearsed and replayed samples to those that the executor has.
  void add_gradients(Executor& executor, Random random);

 private:
  /// Fills the batch with random samples of the feed, and with their own targets or else the teacher's.
  void draw(const Feed& feed, Random& random, bool with_targets);

  float strength_;
  Teacher teacher_;
  Feed distorted_;
  Feed old_;
  Losses imitation_;
  Losses plain_;
  Batch batch_;
  std::vector<int> samples_;
};

/// The share of the probes on which a graph of the training gives the untouched model's answer.
double measure_agreement(const Training& training, const Graph& graph, Arithmetic arithmetic);

}  // namespace hone
