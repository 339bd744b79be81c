// What a run tells the outside: plain values that share nothing with the running trainer.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/shape.h"
#include "engine/problems/score.h"

namespace hone {

struct StepPoint {
  int64_t step = 0;  ///< From 1, through all stages.
  float epoch = 0;   ///< Fractional: 1 at the end of the first.
  float seconds = 0;
  float loss = 0;
  float accuracy = NAN;
  float learning_rate = 0;
};

struct EpochPoint {
  int epoch = 0;  ///< 0 is the model before training.
  int64_t step = 0;
  int stage = 0;
  double seconds = 0;
  Score train;
  Score validation;

  /// The one that the epoch is judged by: on validation data, where there is any.
  const Score& score() const { return validation.measured() ? validation : train; }
};

/// Something that changed in mid-run: a new stage, or the user's steering.
struct Mark {
  int64_t step = 0;
  std::string text;
};

struct Curves {
  std::vector<StepPoint> steps;
  std::vector<EpochPoint> epochs;
  std::vector<Mark> marks;
};

/// Of one operator, in the latest step. The norms are 0 for an operator that is not trained.
struct OperatorStatistics {
  int operation = 0;
  float gradient_norm = 0;
  float weight_norm = 0;
  float update_ratio = 0;  ///< The norm of the weights' change over the norm of the weights.
  float dead_share = 0;    ///< The share of its weights whose gradient was exactly zero.
  float forward_ms = 0;    ///< Summed over threads.
  float backward_ms = 0;
};

/// One tensor's numbers.
struct TensorView {
  int tensor = 0;
  Shape shape;  ///< For one sample.
  std::vector<float> values;
  std::vector<float> gradient;  ///< Empty where none is computed.
};

/// The tensors of one operator: its activations for one sample, and its weights with the last batch's gradient.
struct Inspection {
  int operation = 0;
  int sample = 0;  ///< Its index in the dataset.
  std::vector<TensorView> tensors;
};

/// Sent about ten times a second, after each epoch, and on every change while paused.
struct Snapshot {
  Curves added;  ///< Since the last snapshot. The first one of a resumed run has all that came before.
  bool paused = false;
  int epoch = 0;  ///< The one under way, from 1.
  int epochs = 0;
  int64_t step = 0;
  int64_t steps = 0;
  double samples_per_second = 0;
  double seconds_left = 0;
  float learning_rate = 0;
  std::vector<int> trainable;                  ///< The operators being trained now, restored ones too.
  std::vector<OperatorStatistics> statistics;  ///< Only when asked for with Controls::watch().
  std::optional<Inspection> inspection;        ///< The same, and only as often as it costs the run little.
  std::string device;                          ///< The name of the one that trains. Empty for the processor.
  std::string activity;       ///< What the run is doing other than steps, such as "Validating". Usually empty.
  double activity_share = 0;  ///< How much of that is done.
};

}  // namespace hone
