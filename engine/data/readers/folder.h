#pragma once

#include <string>
#include <vector>

#include "engine/data/dataset.h"

namespace hone {

/// A file of the user's data.
struct Listed {
  Path path;
  std::string name;           ///< As its path from the data's folder.
  std::string label;          ///< Its class, or empty.
  std::string group;          ///< Its speaker or recording, where a list gives that.
  std::vector<float> values;  ///< Its targets, where a list gives numbers.
  std::optional<DataPart> part;
};

/// Every file in a folder and below it, in natural order, each labelled with its outermost folder. Hidden files and
/// what operating systems leave behind are passed over, and so are Hone's own projects.
std::vector<Listed> list_folder(const Path& folder);

/// Where the outermost folders are the parts of a split, such as "training_set" and "test_set", gives the files
/// their parts, and the next folders as their labels. Files outside those parts lose theirs. Returns whether it
/// did.
bool take_split(std::vector<Listed>& files);

/// The files of the `wanted` kind that are in class folders or, if there are none, those that lie loose. Adds what
/// is left out to `skipped`. Throws if the folders are not classes, but hold them.
std::vector<Listed> choose_files(const Path& folder, const std::vector<Listed>& files, bool (*wanted)(const Path&),
                                 std::string_view kind, std::vector<Skipped>& skipped);

}  // namespace hone
