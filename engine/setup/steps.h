// The decisions that make a Setup, in their order. Each fills in its part of the spec, and notes what it decided.
#pragma once

#include "engine/problems/known_names.h"
#include "engine/setup/setup.h"

namespace hone {

/// A setup while it is being made.
struct Draft : Setup {
  explicit Draft(const Settings& given) : decisions(given) {}

  Decisions decisions;
  const EarlierRun* earlier = nullptr;
  bool for_training = false;
};

/// Takes the training settings of a Circle+ model as if the user had given them.
void adopt_circle_plus(Draft& draft);

/// The class names of each tensor that a loss can attach to: the user's, and those that come with the model.
std::vector<KnownNames> gather_names(Draft& draft);

/// Sets how samples become the model's input.
void choose_input_range(Draft& draft, const KnownNames& names);

/// The same where there are no samples, and only the user can say it.
void obey_input_range(Draft& draft);

/// Fits a problem to each output that has targets or, with Ignored, to every output. Binds the examples to them.
void choose_outputs(Draft& draft, const std::vector<KnownNames>& names, TargetUse targets);

/// Leaves out the samples that the user excluded, and sets validation samples aside.
void split_data(Draft& draft);

/// Standardizes a table for a new model: as the earlier run did, if there is one, and else by its training rows.
void standardize(Draft& draft);

/// Also reports how the classes are represented.
void choose_class_weights(Draft& draft);

/// Removes each transform that makes the samples of one class look like those of another.
void drop_harmful_augmentation(Draft& draft, std::vector<std::string>& names);

/// Fills in the recipe and the augmentation.
void choose_recipe(Draft& draft);

}  // namespace hone
