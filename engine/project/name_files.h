// The text files beside a model that name its classes and its columns, one a line.
#pragma once

#include "engine/project/task.h"

namespace hone {

Path labels_beside(const Path& model);
Path features_beside(const Path& model);

/// Whether `path` is the model, one of its name files, or another file that the settings name.
bool is_input(const Settings& settings, const Path& path);

/// The table columns that the model was tuned on, in its order. Empty if unknown.
std::vector<std::string> known_features(const Path& model);

/// The text of such a file.
Bytes names_text(const std::vector<std::string>& names);

struct NameFile {
  Path path;
  std::vector<std::string> names;
};
/// Those to write with `output`; a model that is only converted passes on its own. Throws if one of them is an
/// input that would change.
std::vector<NameFile> name_files(const Task& task, const Path& output);

/// Those that lie beside `output` though they are neither inputs nor among the files `written` with it.
std::vector<Path> leftover_name_files(const Settings& settings, const Path& output,
                                      const std::vector<Path>& written);

}  // namespace hone
