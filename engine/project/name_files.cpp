#include "engine/project/name_files.h"

#include <algorithm>

#include "engine/data/cells.h"
#include "engine/data/labels.h"
#include "engine/data/limits.h"
#include "engine/format/package.h"
#include "engine/model/error.h"

namespace hone {
namespace {

using Names = std::vector<std::string>;

Names read_names(const Path& path) { return parse_labels(read_file(path, kMaxLabelsBytes)); }

/// A table without a header has numbers for names, which say nothing of another table.
Names named_features(const Task& task) {
  if (!task.train.dataset || std::ranges::all_of(task.train.dataset->feature_names, is_number)) return {};
  return task.train.dataset->feature_names;
}

}  // namespace

Path labels_beside(const Path& model) { return Path(model).replace_extension(".labels.txt"); }
Path features_beside(const Path& model) { return Path(model).replace_extension(".features.txt"); }

bool is_input(const Settings& settings, const Path& path) {
  bool input = same_file(path, model_file_of(settings.model)) || same_file(path, labels_beside(settings.model)) ||
               same_file(path, features_beside(settings.model));
  for (const char* name : {"data", "targets", "val", "val-targets", "labels"})
    input |= same_file(path, settings.text(name));
  return input;
}

Names known_features(const Path& model) {
  const Path file = features_beside(model);
  if (!is_regular_file(file)) return {};
  Names names = read_names(file);
  std::erase(names, "");
  return names;
}

Bytes names_text(const Names& names) {
  std::string text;
  for (std::string name : names) {
    std::ranges::replace_if(
        name, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    text += name + '\n';
  }
  return to_bytes(text);
}

std::vector<NameFile> name_files(const Task& task, const Path& output) {
  const Settings& settings = task.settings;
  const bool trained = !task.recipe.stages.empty();
  std::vector<NameFile> files;
  const auto add = [&](const char* what, Path (*beside)(const Path&), Names names) {
    const Path path = beside(output);
    const Path own = beside(settings.model);
    if (names.empty() && !trained && is_regular_file(own)) names = read_names(own);
    if (names.empty()) return;
    if (!is_input(settings, path)) return files.push_back({path, names});
    require(read_names(path) == parse_labels(names_text(names)),
            "the new {} would overwrite {}, which is one of the inputs. Choose another name for the output", what,
            path.string());
  };
  add("classes", labels_beside, task.named_classes && (trained || settings.has("labels")) ? task.classes : Names());
  add("columns", features_beside, trained ? named_features(task) : Names());
  return files;
}

std::vector<Path> leftover_name_files(const Settings& settings, const Path& output,
                                      const std::vector<Path>& written) {
  std::vector<Path> files;
  for (const Path& path : {labels_beside(output), features_beside(output)}) {
    if (is_regular_file(path) && !is_input(settings, path) && std::ranges::count(written, path) == 0)
      files.push_back(path);
  }
  return files;
}

}  // namespace hone
