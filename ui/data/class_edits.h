// What the user can do to whole classes. Each gives the settings that follow, and leaves the files alone.
#pragma once

#include "engine/jobs/examine/sample_lists.h"
#include "engine/runs/project.h"

namespace hone::ui {

/// The output of each class that the data names. Empty if it only numbers them.
std::map<std::string, int> class_outputs(const Task& task);
/// What the data calls the class of an output.
std::string data_name(const Task& task, int output);
/// Whether the data has names of its own for its classes, of samples or of boxes.
bool names_classes(const Task& task);
/// Whether it is photos or clips, each with one of those.
bool takes_files(const Task& task);

Settings with_outputs_swapped(const Setup& task, Settings settings, int one, int other);
/// If another class has that name, the two merge. Data that only numbers its classes can do nothing else.
Settings with_class_renamed(const Task& task, Settings settings, int output, const std::string& name);
/// The photos or clips among the paths and in their folders, as samples of a class.
std::vector<ListedSample> samples_among(const Task& task, std::span<const Path> paths, const std::string& label);
/// Passes over those that the data has already. Throws if that leaves none.
Settings with_samples_added(const Task& task, const Project& project, std::vector<ListedSample> samples);

}  // namespace hone::ui
