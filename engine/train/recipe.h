#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "engine/model/fields.h"
#include "engine/settings/choices.h"

namespace hone {

struct Optimizer {
  OptimizerKind kind = OptimizerKind::Adam;
  float momentum = 0;       ///< For SGD.
  float weight_decay = 0;   ///< Decoupled for AdamW; otherwise added to the gradient.
  float clip_norm = 0;      ///< The largest norm of all gradients together. 0: no clipping.
  double first_beta = 0.9;  ///< For Adam and AdamW.

  HONE_FIELDS(kind, momentum, weight_decay, clip_norm, first_beta)
};

/// Epochs with one set of trainable operators. Each stage starts from the best weights so far.
struct Stage {
  std::string name;
  std::vector<int> trainable;
  int epochs = 1;
  float learning_rate = 1e-3F;
  Schedule schedule = Schedule::Constant;
  float warmup_epochs = 0;
  bool augment = false;
  bool averaged = false;  ///< An epoch's result is the mean of the weights over its steps, and not the last ones.
  bool rounded = false;   ///< Quantization-aware: weights and activations are rounded as they will be stored.

  HONE_FIELDS(name, trainable, epochs, learning_rate, schedule, warmup_epochs, augment, averaged, rounded)
};

/// How to train, with nothing left open.
struct Recipe {
  std::vector<Stage> stages;
  Optimizer optimizer;
  int batch = 32;

  uint64_t seed = 0;
  int patience = 0;         ///< Epochs without a better score that end a stage. 0: never.
  bool keep_best = true;    ///< Whether the result is the best epoch, or the last.
  bool blank_head = false;  ///< The model answers all samples alike until it is trained, so epoch 0 is never kept.
  std::string kept_by = "accuracy";  ///< The metric that makes an epoch the best: see beats().

  HONE_FIELDS(stages, optimizer, batch, seed, patience, keep_best, blank_head, kept_by)
};

/// The rate for step `step`, from 0, of a stage with `steps_per_epoch` steps in each epoch.
float learning_rate(const Stage& stage, int64_t step, int64_t steps_per_epoch);

}  // namespace hone
