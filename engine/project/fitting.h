// The steps of prepare_task(), in order. Each fills in its part of the task, with a note of what it decided.
#pragma once

#include "engine/data/open.h"
#include "engine/project/task.h"

namespace hone {

/// The shapes that data must fit.
DataShapes data_shapes(const Model& model, const Settings& settings);
/// How the settings say to read `path`.
DataRequest data_request(const Settings& settings, const Path& path, const std::string& targets);
/// Bytes for decoded photos, and as many again for the outputs of frozen layers.
size_t cache_share(const Settings& settings);
/// Reads the data into `train`, and any separate validation data into `validation`.
void load_data(Task& task, const Progress& progress, const Task* earlier);

/// The model's class names: from --labels, its metadata or the labels file beside it. Empty if unknown.
std::vector<std::string> known_labels(const Task& task);
/// Whether the labels in a model's metadata, which are its first output's, concern the task.
bool focuses_on_first_output(const Task& task);

/// Sets how pixels become the model's input.
void choose_input_range(Task& task, const std::vector<std::string>& labels);

/// Gives each class of the data an output. If `may_edit`, replaces, extends or adds the head where they need it.
/// Returns the output for each of `names`.
std::vector<int> fit_classes(Task& task, const std::vector<std::string>& names,
                             const std::vector<std::string>& labels, bool may_edit);

/// Chooses the loss, and turns the data's targets into the model's terms.
void fit_targets(Task& task, const std::vector<std::string>& labels, bool may_edit);

/// Sets validation samples aside.
void split_data(Task& task);

/// Standardizes a table for a new model: as the stored `run` did, if there is one, and else by its training rows.
void standardize(Task& task, const Path& run);

/// Where the file will be in 8 bits: says how its filters are stored, and frees the logits from their old range.
void prepare_quantization(Task& task);
/// A sentence that names the 8-bit operators that Hone computes in floats, or nothing.
std::string describe_simulation(const Graph& graph);

/// Takes the training settings of a Circle+ model as defaults.
void adopt_stored_settings(Task& task);
/// The reverse: the metadata entry for the task's recipe.
NamedBytes stored_settings(const Task& task, const Graph& written);

/// Fills in the recipe and the augmentation.
void choose_recipe(Task& task);

/// The loss that --loss names, if it is given.
std::optional<Loss> loss_setting(const Settings& settings);
std::string_view loss_name(Loss loss);

/// Class names match without regard to letter case, or to spaces against underscores and hyphens.
int find_label(const std::vector<std::string>& labels, const std::string& name);

/// For each sample of `train`, the index of its class in the data's class names or, without names, its class
/// number. Empty if the targets are not one such number each.
std::vector<int> stored_classes(const Dataset& dataset);

}  // namespace hone
