#include "engine/data/renames.h"

#include <algorithm>

#include <utility>
#include "engine/data/boxes.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// Empty if the rename is of another class. Either name may hold the sign itself.
std::string_view new_name(std::string_view name, std::string_view rename) {
  for (size_t sign = rename.find('='); sign != rename.npos; sign = rename.find('=', sign + 1)) {
    const std::string_view old = trimmed(rename.substr(0, sign));
    // A single letter's case may be all that tells two classes apart.
    if (name.size() == 1 ? old == name : folded(old) == folded(name)) return trimmed(rename.substr(sign + 1));
  }
  return {};
}

Annotation with_renamed_boxes(Dataset& dataset, std::span<const std::string> renames) {
  BoxedPhotos boxed = edited_boxes(dataset, {});
  for (std::string& name : boxed.names) name = renamed(name, renames);
  const std::vector<std::string> names = std::exchange(boxed.names, {});
  for (std::optional<Boxes>& photo : boxed.photos) {
    for (size_t index = 0; photo && index < photo->list.size(); ++index)
      photo->list[index].label = boxed.label_of(names[photo->list[index].label]);
  }
  boxed.tidy_names(dataset.notes);
  return annotate_boxes(std::move(boxed));
}

}  // namespace

std::string renamed(const std::string& name, std::span<const std::string> renames) {
  std::string_view now = name;
  for (const std::string& rename : renames) {
    if (const std::string_view other = new_name(now, rename); !other.empty()) now = other;
  }
  return std::string(now);
}

void apply_renames(Dataset& dataset, const Settings& settings) {
  const std::span<const std::string> renames = settings.texts(keys::rename);
  const Annotation* annotation = dataset.annotation(0);
  if (renames.empty() || !annotation || (annotation->class_names.empty() && !annotation->box_names)) return;
  std::vector<std::string> names = annotation->box_names.value_or(annotation->class_names);
  for (const std::string& rename : renames) {
    require(rename.find('=') != rename.npos && !rename.ends_with('='),
            "{} takes a class and its new name, as kitten=cat, not {}", keys::rename, in_quotes(rename));
    if (std::ranges::all_of(names, [&](const std::string& name) { return new_name(name, rename).empty(); }))
      dataset.warnings.push_back(
          fmt::format("{} renames nothing, since the classes are {}.", keys::rename.with(rename), list_of(names)));
    for (std::string& name : names) name = renamed(name, {&rename, 1});
  }
  dataset.reading.restore(keys::rename, {renames.begin(), renames.end()});
  for (Skipped& skipped : dataset.skipped) skipped.label = renamed(skipped.label, renames);
  if (annotation->box_names) {
    dataset.annotations[0] = with_renamed_boxes(dataset, renames);
    return;
  }
  std::vector<std::string> labels;
  for (const int index : stored_classes(*annotation)) labels.push_back(names[index]);
  unify_spellings(labels, dataset.notes);
  dataset.annotations[0] = annotate_classes(labels);
}

}  // namespace hone
