// The text files beside a model that name its classes and its columns, one a line.
#pragma once

#include "engine/setup/task.h"

namespace hone {

Path labels_beside(const Path& model);
Path features_beside(const Path& model);

/// The lines of such a file. Empty if there is none.
std::vector<std::string> read_names(const Path& file);

/// The table columns that the model was tuned on, in its order. Empty if unknown.
std::vector<std::string> known_features(const Path& model);

/// Whether the labels in a model's metadata, which are those of the file's first output, concern this tensor.
bool has_metadata_labels(const Task& task, int tensor);

}  // namespace hone
