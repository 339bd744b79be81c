// Lists of samples with their classes: as the user has mended them, or as a model would label them.
#pragma once

#include <cmath>

#include "engine/setup/setup.h"

namespace hone {

struct ListedSample {
  Path file;         ///< Empty unless the sample is a whole photo or clip.
  std::string name;  ///< Dataset::name().
  std::string label;
  float confidence = NAN;  ///< Only for a label that a model gave.
};

/// The samples of the task's training data, with its edits and without those that they exclude. Throws unless each
/// has one class.
std::vector<ListedSample> mended_samples(const Task& task);

struct Labelled {
  Task task;  ///< Its training examples are the samples, the least sure first, with the answers as their classes.
  std::vector<ListedSample> samples;  ///< In the same order.
};

/// Throws unless the task's model gives each sample one class.
Labelled label_samples(Task task, Examples examples, const Progress& progress);

/// A CSV file. Photos and clips go by their paths from `folder`, or without one by their whole paths, so that the
/// list serves as data. `column` heads the labels, and `group` any blank column for speakers.
Bytes sample_list(std::span<const ListedSample> samples, const Path& folder, const std::string& column = "label",
                  const std::string& group = {});

/// Throws rather than replace one of the task's inputs.
void write_sample_list(const Task& task, std::span<const ListedSample> samples, const Path& output);

/// Writes the mended list of the settings' data or, if that has no classes, the model's labels for it.
Remarks write_list(const Settings& settings, const Path& output, const Progress& progress = {});

}  // namespace hone
