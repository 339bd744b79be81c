// Everything that was decided for a run, as a value. A run stores it in spec.json. Resuming and exporting read it
// and decide nothing again, so neither new defaults nor moved data can alter an old run.
#pragma once

#include "engine/data/transforms/normalization.h"
#include "engine/problems/output_spec.h"
#include "engine/problems/score.h"
#include "engine/setup/focus.h"
#include "engine/train/recipe.h"

namespace hone {

/// How the data was read. Where it lies is not part of a spec, since it may move.
struct DataSpec {
  std::vector<std::string> readers;
  Settings reading;                   ///< The settings that the readers obeyed or chose.
  std::vector<std::string> features;  ///< A table's input columns.
  Edits edits;
  uint64_t hash = 0;           ///< Of all samples and targets, in order.
  bool coarse_photos = false;  ///< See DataRequest. The hash depends on it.

  HONE_FIELDS(readers, reading, features, edits, hash, coarse_photos)
};

/// The settings among those of the reading that say what its front end computes. Empty unless the data is sound.
Settings front_end_of(const DataSpec& data);

struct SplitSpec {
  std::vector<int> set_aside;  ///< The samples of the data that validate, ascending.
  std::vector<int> left_out;   ///< Those that neither validate nor train, ascending.
  bool separate = false;       ///< Whether validation data was given apart.
  int64_t train_samples = 0;
  int64_t validation_samples = 0;
  /// The hashes of the samples that score the run, or of many of them. They find those samples in changed data.
  std::vector<uint64_t> scored;
  std::vector<uint64_t> trained;  ///< The hashes of a few training samples. They tell changed data from other data.
  uint64_t scored_on = 0;         ///< Equal for runs that are scored on the same samples, with the same targets.

  std::vector<int> turns;  ///< See Examples::turns.
  int few_groups =
      0;  ///< The effective number of independent groups, if they are too few for an honest score. Else 0.

  HONE_FIELDS(set_aside, left_out, separate, train_samples, validation_samples, scored, trained, scored_on, turns,
              few_groups)
};

/// The samples of what the model knew, where the user has some.
struct OldDataSpec {
  uint64_t hash = 0;
  std::vector<int> set_aside;  ///< Those that are not replayed, and measure what was kept. Ascending.

  HONE_FIELDS(hash, set_aside)
};

/// Helps a new model to train on a table. Export folds it into the weights, so the file works with raw values.
struct Standardization {
  Normalization features;
  std::optional<Normalization> targets;  ///< From the last layer's outputs to the targets' units.

  HONE_FIELDS(features, targets)
  bool operator==(const Standardization&) const = default;
};

/// How samples become the model's input.
struct InputSpec {
  Normalization normalization;  ///< What the app must do too.
  bool pixels = false;          ///< Whether that starts from brightness levels of 0 to 255.
  bool in_metadata = false;     ///< Whether the written file's metadata is to state it.
  std::optional<Standardization> standardization;
  std::vector<std::string> augmentation;

  HONE_FIELDS(normalization, pixels, in_metadata, standardization, augmentation)
};

/// What is asked of the written file, beside its precision.
struct Delivery {
  std::optional<PortType> ports;
  std::vector<int> float_layers;    ///< Operators that stay float at an integer precision.
  bool finds_float_layers = false;  ///< Whether the most sensitive ones are to be found instead.
  std::optional<Runtime> runtime;
  std::string member;  ///< The model's path in the bundle that it came in, if it did.
  /// Whether a conversion to int8 may even out a table's columns, and give each row of a dense layer a scale.
  bool refines = false;
  std::optional<double> temperature = 1;  ///< By which the logits are divided. None: it is to be fitted.

  HONE_FIELDS(ports, float_layers, finds_float_layers, runtime, member, refines, temperature)
};

struct RunSpec {
  Focus focus;
  DataSpec data;
  SplitSpec split;
  std::optional<OldDataSpec> old_data;
  InputSpec input;
  std::vector<OutputSpec> outputs;  ///< The first may have a new head.
  BatchLoss batch_loss = BatchLoss::Mean;
  Recipe recipe;            ///< Without stages for a model that is only run or converted.
  bool warm_start = false;  ///< Whether training starts from an earlier run's weights.
  /// Whether 8-bit logits may outgrow their old range in training, to be calibrated anew.
  bool free_logits = false;
  Precision precision = Precision::Same;
  Delivery delivery;
  bool circle_plus = false;  ///< Whether the written file gets the recipe, as Circle+ metadata.

  HONE_FIELDS(focus, data, split, old_data, input, outputs, batch_loss, recipe, warm_start, free_logits, precision,
              delivery, circle_plus)

  /// What a run that goes as planned is scored on.
  Basis basis() const {
    return recipe.folds > 0 ? Basis::OutOfFold : split.validation_samples > 0 ? Basis::Validation : Basis::Training;
  }
  int64_t scored_samples() const {
    return split.validation_samples > 0 ? split.validation_samples : split.train_samples;
  }
  /// Whether the run reports what it kept of the untouched model.
  bool keeps_classes() const { return recipe.tracks_agreement || recipe.clutter > 0; }
  bool trains() const { return !recipe.stages.empty(); }
  /// How many of the first output's classes, from the first, the untouched model has too.
  size_t known_classes(size_t classes) const {
    return has_new_head() ? outputs.front().new_head.value_or(NewHead()).kept : classes;
  }
  bool has_new_head() const { return !outputs.empty() && outputs.front().new_head; }
};

}  // namespace hone
