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
  const Setup* lender = nullptr;
  Progress progress;
  bool for_training = false;
  int usual_folds = 0;  ///< Those that the data gets unless the user chooses. The recipe's length allows for them.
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

/// Says what front end hears the clips. Where the model knows their classes, tries it, and mends a wrong guess.
void check_front_end(Draft& draft, const KnownNames& names);

/// Measures Task::features, unless the draft or its lender has them. Null if they are too many.
const Features* frozen_features(Draft& draft);

struct Grouping {
  Dataset dataset;  ///< The training data, with all its groups.
  int too_few = 0;  ///< See SplitSpec::few_groups.
};
Grouping group_samples(Draft& draft);

/// Leaves out the samples that the user excluded. Sets validation samples aside or, of few, makes folds.
void split_data(Draft& draft);

/// Standardizes a table for a new model: as the earlier run did, if there is one, and else by its training rows.
void standardize(Draft& draft);

/// The mean recall, out of fold, of a head that is solved on the frozen features with these class weights. Not a
/// number if the model has no head that can be solved.
double try_head(Draft& draft, const std::vector<float>& class_weights);

/// Also reports how the classes are represented.
void choose_class_weights(Draft& draft);

/// Whether the training pictures, upside down, are like the others: as those taken from above are.
bool pictures_have_no_up(const Task& task);

/// Removes each transform that makes the samples of one class look like those of another.
void drop_harmful_augmentation(Draft& draft, std::vector<std::string>& names);

struct Protection {
  float strength = 0;     ///< Of rehearsal.
  bool new_task = false;  ///< The model has nothing to keep, and may change freely.
  bool blends = false;    ///< The old weights are to be blended back in, as far as that costs nothing.
  bool measured = false;  ///< The run reports what it kept.
};
Protection choose_protection(Draft& draft);

/// Whether the run's epochs get a score on samples that they did not train on.
inline bool is_scored(const Task& task) { return task.spec.basis() != Basis::Training; }

/// Whether the user has taken the steps into their own hands. They are then taken on the file's own weights.
inline bool sets_optimizer(const Settings& given) { return given.has(keys::optimizer) || given.has(keys::lr); }

/// The stages of the chosen recipe, before the user's rate, schedule and length are applied to them.
std::vector<Stage> default_stages(Draft& draft, const Plan& plan, const Protection& protection);

/// The same for a detector.
std::vector<Stage> detector_stages(Draft& draft, const Plan& plan, const DetectorLayers& layers);

/// The layers, without as many of the first as it takes for the activations of batch norm's groups to fit a
/// laptop's memory.
std::vector<int> affordable_layers(const Plan& plan, const std::vector<int>& layers, int group);

/// False if the run must train through rounding, and the user's settings leave that no stage after batch norm's.
bool has_room_to_fold(const Draft& draft);

/// Adam's rate for these layers while their batch norm is folded.
float folded_rate(const Plan& plan, const std::vector<int>& trainable);

/// Applies the settings that change one thing about the recipe's main stage. `head` lists the head's operators.
void vary_recipe(Draft& draft, const std::vector<int>& head);

/// Fills in the recipe and the augmentation.
void choose_recipe(Draft& draft);

}  // namespace hone
