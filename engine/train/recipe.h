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

/// What an epoch of a stage does.
enum class Method {
  Steps,  ///< Takes the optimizer's steps through all training samples.
  Solve,  ///< Solves the head outright: see convex_head.h.
  Blend,  ///< Moves the weights back towards those from before training, by an equal part of the way each time.
};
constexpr std::string_view names_of(Method) { return "steps|solve|blend"; }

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

  Method method = Method::Steps;
  int norm_group = 0;  ///< Above 0, batch norm is restored, with statistics over groups of so many samples.
  float preserve = 0;  ///< The strength of rehearsal: see rehearsal.h.
  /// In place of the best epoch, keeps the latest that is no worse than what the run had before. Picking among the
  /// epochs of a falling rate would pick noise, and flatter the score.
  bool keeps_latest = false;
  float margin = 0;  ///< By how much such an epoch must be better, where the score is too noisy to trust a tie.

  bool rounds_activations = false;  ///< Like `rounded`, but the weights stay exact.
  int views = 0;                    ///< For a solved head: how many augmented copies of each sample it fits too.
  std::vector<int> unnormalized;    ///< Those of `trainable` that get no batch norm.
  /// Above 0, the strength with which the outputs that the data says nothing of are held: see holding.h.
  float holding = 0;
  int echoes = 1;  ///< For so many epochs in turn, a window of sound is changed in the same way but for its masks.
  float blend =
      0;  ///< Above 0, how far an epoch of Method::Blend goes, where no samples are left to find that out.
  HONE_FIELDS(name, trainable, epochs, learning_rate, schedule, warmup_epochs, augment, averaged, rounded, method,
              norm_group, preserve, keeps_latest, margin, rounds_activations, views, unnormalized, holding, echoes,
              blend)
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

  int folds = 0;    ///< Above 0, the run is cross-validated: see cross_validation.h.
  int clutter = 0;  ///< Above 0, so many made-up pictures and any old samples train too: see holding.h.
  int made_up = 0;  ///< For sound, so many clips train too for each output that needs them: see made_up_sounds.h.
  bool tracks_agreement = false;  ///< Whether each epoch's validation has the agreement with the untouched model.
  bool bfloat16 = false;          ///< Of the steps. Scores are always computed in float32.

  /// The stage that does most of the learning: the one with batch norm, or else the last but for any blending.
  const Stage& main_stage() const;

  HONE_FIELDS(stages, optimizer, batch, seed, patience, keep_best, blank_head, kept_by, folds, clutter,
              tracks_agreement, made_up, bfloat16)
};

/// The rate for step `step`, from 0, of a stage with `steps_per_epoch` steps in each epoch.
float learning_rate(const Stage& stage, int64_t step, int64_t steps_per_epoch);

}  // namespace hone
