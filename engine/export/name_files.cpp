#include "engine/export/name_files.h"

#include <algorithm>

#include "engine/data/labels.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/export/output_checks.h"
#include "engine/model/error.h"
#include "engine/setup/names.h"

namespace hone {

std::vector<std::string> listed_names(const Task& task, size_t output) {
  const std::vector<std::string>& names = task.spec.outputs[output].names;
  return !names.empty() && task.problems[output]->fires() ? std::vector{names.back()} : names;
}

std::vector<NameFile> name_files(const Task& task, const Path& output) {
  using Names = std::vector<std::string>;
  const RunSpec& spec = task.spec;
  std::vector<NameFile> files;
  const auto add = [&](const char* what, Path (*beside)(const Path&), Names names) {
    const Path path = beside(output);
    if (names.empty() && !spec.trains()) names = read_names(beside(task.model_path));
    if (names.empty()) return;
    if (!is_input(task.inputs, path)) return files.push_back({path, names});
    require(without_numbers(read_names(path)) == without_numbers(parse_labels(labels_text(names))),
            "the new {} would overwrite {}, which is one of the inputs. Choose another name for the output", what,
            path.string());
  };
  const auto named = std::ranges::find_if_not(spec.outputs, &Names::empty, &OutputSpec::names);
  add("classes", labels_beside,
      named != spec.outputs.end() && (spec.trains() || task.new_names)
          ? listed_names(task, named - spec.outputs.begin())
          : Names());
  // A table without a header has numbers for names, which say nothing of another table.
  const bool has_columns =
      !std::ranges::all_of(spec.data.features, is_number) && (spec.trains() || !task.train.dataset);
  add("columns", features_beside, has_columns ? spec.data.features : Names());
  return files;
}

std::vector<Path> leftover_name_files(const Task& task, const Path& output, const std::vector<Path>& written) {
  std::vector<Path> files;
  for (const Path& path : {labels_beside(output), features_beside(output)}) {
    if (is_regular_file(path) && !is_input(task.inputs, path) && std::ranges::count(written, path) == 0)
      files.push_back(path);
  }
  return files;
}

}  // namespace hone
