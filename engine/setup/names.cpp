#include "engine/setup/names.h"

#include <algorithm>
#include "engine/data/labels.h"
#include "engine/data/limits.h"
#include "engine/data/text.h"
#include "engine/format/metadata.h"
#include "engine/problems/boxes/detector.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

/// Lines such as "0 dog" name the class "dog", unless the data spells a class as the whole line.
std::vector<std::string> as_class_names(std::vector<std::string> lines, const Dataset* dataset) {
  for (size_t output = 0; dataset && output < dataset->annotations.size(); ++output) {
    const std::vector<std::string>& names = dataset->annotations[output].class_names;
    if (!names.empty() &&
        std::ranges::any_of(std::span(names).first(std::min<size_t>(names.size(), 8)),
                            [&](const std::string& name) { return find_label(lines, name) != kNone; }))
      return lines;
  }
  return without_numbers(std::move(lines));
}

/// Whether a tensor of this shape can have so many classes.
bool has_room_for(const Shape& shape, size_t names) {
  return std::ranges::count(shape, static_cast<int>(names)) > 0 ||
         (names == 2 && (shape.empty() || shape.back() == 1));
}

}  // namespace

Path labels_beside(const Path& model) { return Path(model).replace_extension(".labels.txt"); }
Path features_beside(const Path& model) { return Path(model).replace_extension(".features.txt"); }

std::vector<std::string> read_names(const Path& file) {
  return is_regular_file(file) ? parse_labels(read_file(file, kMaxLabelsBytes)) : std::vector<std::string>();
}

std::vector<std::string> known_features(const Path& model) {
  std::vector<std::string> names = read_names(features_beside(model));
  std::erase(names, "");
  return names;
}

bool has_metadata_labels(const Task& task, int tensor) {
  const std::vector<int> ports = choose_graph(task.file, task.spec.focus).graph().outputs;
  return !ports.empty() && std::find(ports.begin() + 1, ports.end(), tensor) == ports.end();
}

std::vector<KnownNames> gather_names(Draft& draft) {
  const Plan plan = compile(draft.original.graph(), {});
  const std::vector<int>& outputs = plan.graph.outputs;
  const Dataset* dataset = draft.train.dataset.get();
  std::vector<KnownNames> names(std::max<size_t>(1, outputs.size()));
  // A list is for the first output that it fits. A detector's classes are on no output's axis.
  const std::optional<Detector> detector = find_detector(plan);
  const auto output_for = [&](const std::vector<std::string>& list) {
    if (detector && (std::ssize(list) == detector->classes || std::ssize(list) == detector->classes + 1))
      return outputs.begin();
    return std::ranges::find_if(outputs,
                                [&](int tensor) { return has_room_for(plan.values[tensor].shape, list.size()); });
  };
  if (const std::optional<Path> file = draft.decisions.given()[keys::labels]) {
    const std::vector<std::string> list = as_class_names(read_labels(*file), dataset);
    names[output_for(list) == outputs.end() ? 0 : output_for(list) - outputs.begin()].given = list;
  }
  const std::vector<std::string> described =
      as_class_names(parse_labels(read_description(draft.original).labels), dataset);
  const auto first_port =
      std::ranges::find_if(outputs, [&](int tensor) { return has_metadata_labels(draft, tensor); });
  if (!described.empty() && first_port != outputs.end())
    names[first_port - outputs.begin()].stored.push_back(described);
  const Path beside = labels_beside(draft.model_path);
  if (!is_regular_file(beside) || draft.decisions.given().has(keys::labels)) return names;
  const std::vector<std::string> list = as_class_names(read_labels(beside), dataset);
  if (output_for(list) != outputs.end()) {
    names[output_for(list) - outputs.begin()].stored.push_back(list);
  } else {
    draft.decisions.warn("{} has {}, which fits no output of the model, so it is not used.", beside.string(),
                         count_of(list.size(), "name"));
  }
  return names;
}

}  // namespace hone
