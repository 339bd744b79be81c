#pragma once

#include "engine/model/model.h"
#include "engine/model/progress.h"
#include "engine/plan/plan.h"
#include "engine/project/file_stamps.h"
#include "engine/train/training.h"

namespace hone {

/// A model and data, fitted to each other, with every open setting decided. Cheap to copy.
struct Task {
  Settings settings;  ///< As given.
  Settings chosen;    ///< The same, with the values that were decided, for display.
  Model file;         ///< As read.
  Model original;     ///< The same, in focus: see focus.h.
  /// What is trained: the original with untied biases and perhaps a new head. Its operators keep their indices.
  Model model;
  Graph untrained;               ///< The graph of `model` without the weights of "start-from".
  bool new_outputs = false;      ///< Whether the head was replaced, extended or added.
  bool scaled_features = false;  ///< Whether export must fold the normalization into the first layer,
  bool scaled_targets = false;   ///< and the last two operators of `model` into the layer before them.
  Normalization target_scaling;  ///< What those two do.
  Objective objective;
  std::vector<std::string> classes;  ///< A classifier's outputs, in order. Numbers where no names are known.
  bool named_classes = false;
  Examples train;
  Examples validation;  ///< May have no samples.
  Recipe recipe;
  std::vector<WeightStorage> storage;
  Arithmetic arithmetic = Arithmetic::Float;  ///< For scoring: Integer where the model is only run.
  std::vector<std::string> notes;             ///< What was decided and why, a sentence each.
  std::vector<std::string> warnings;          ///< What the user should look at.

  /// The files that were read, and how; `earlier` in prepare_task() lends them.
  std::string data_key;
  FileStamps stamps;                               ///< From before they were read.
  std::shared_ptr<const Dataset> validation_data;  ///< Null unless it is given apart from the training data.

  int threads() const;
  /// Whether its files are still as they were. Looks at each of them.
  bool is_current() const { return stamps == stamp_files(settings); }
  Training training() const { return {model.graph(), objective, train, validation, recipe, storage}; }
};

/// Reads the model and the data and decides the rest. Takes as long as decoding the data once. `earlier` lends its
/// data when the settings that concern reading it, and its files, are the same. Given the folder of a `run` that
/// had these settings, the task suits its weights even if a table's rows have changed.
Task prepare_task(const Settings& settings, const Progress& progress = {}, const Task* earlier = nullptr,
                  const Path& run = {});

/// Only reads the model.
Task open_task(const Settings& settings);

enum class Targets { Needed, IfPresent, Ignored };
/// The same for a model that is only run: it stays as it is, `train` has all the data, and there is no recipe.
Task prepare_scoring(const Settings& settings, Targets targets, const Progress& progress = {});

struct Estimate {
  double seconds = 0;
  int64_t memory_bytes = 0;
};
/// The cost of the whole run, from timing a few samples of each stage.
Estimate estimate(const Task& task);

}  // namespace hone
