// The files that an export writes beside the model, to name its classes and its columns: see setup/names.h.
#pragma once

#include "engine/setup/task.h"

namespace hone {

struct NameFile {
  Path path;
  std::vector<std::string> names;
};

/// Those to write with `output`; a model that is only converted passes on its own. Throws if one of them is an
/// input that would change.
std::vector<NameFile> name_files(const Task& task, const Path& output);

/// Those that lie beside `output` though they are neither inputs nor among the files `written` with it.
std::vector<Path> leftover_name_files(const Task& task, const Path& output, const std::vector<Path>& written);

/// The names that a list beside the model gives one of its outputs. A trigger's has only its own class.
std::vector<std::string> listed_names(const Task& task, size_t output);

}  // namespace hone
