#include "engine/data/merge.h"

#include <algorithm>

#include "engine/data/boxes.h"
#include "engine/data/readers/reading.h"
#include "engine/data/sound/sounds.h"
#include "engine/data/text.h"

namespace hone {
namespace {

/// How two parts differ in a way that matters, or nothing.
std::string_view mismatch(const Dataset& one, const Dataset& other) {
  if (one.form.pixels != other.form.pixels) return "only one holds pixels of 0 to 255";
  if (!one.sounds != !other.sounds) return "only one is sound";
  if (!std::ranges::equal(one.feature_names, other.feature_names, {}, folded, folded))
    return "their columns differ";
  for (size_t output = 0; output < std::max(one.annotations.size(), other.annotations.size()); ++output) {
    const Annotation* mine = one.annotation(output);
    const Annotation* theirs = other.annotation(output);
    if (!mine != !theirs) return "only one has targets";
    if (!mine) continue;
    if (mine->box_names.has_value() != theirs->box_names.has_value()) return "only one has boxes";
    if (mine->class_names.empty() != theirs->class_names.empty()) return "only one names its classes";
    if (elements(mine->values->shape()) != elements(theirs->values->shape())) return "their targets differ in size";
  }
  return "";
}

Annotation merge_boxes(const std::vector<Dataset>& parts, std::vector<std::string>& notes) {
  BoxedPhotos all;
  for (const Dataset& part : parts) {
    BoxedPhotos own = edited_boxes(part, {});
    for (std::optional<Boxes>& photo : own.photos) {
      for (size_t index = 0; photo && index < photo->list.size(); ++index)
        photo->list[index].label = all.label_of(own.names[photo->list[index].label]);
      all.photos.push_back(std::move(photo));
    }
  }
  all.tidy_names(notes);
  return annotate_boxes(std::move(all));
}

Annotation merge_annotations(const std::vector<Dataset>& parts, size_t output, std::vector<std::string>& notes) {
  if (!parts.front().annotation(output)) return {};
  if (parts.front().annotation(output)->box_names) return merge_boxes(parts, notes);
  Annotation merged;
  std::vector<std::shared_ptr<const Samples>> values;
  std::vector<std::string> labels;
  for (const Dataset& part : parts) {
    const Annotation& annotation = *part.annotation(output);
    values.push_back(annotation.values);
    merged.mask_classes = std::max(merged.mask_classes, annotation.mask_classes);
    if (annotation.class_names.empty()) continue;
    for (const int index : stored_classes(annotation)) labels.push_back(annotation.class_names[index]);
  }
  merged.values = chain_samples(std::move(values));
  if (labels.empty()) return merged;
  unify_spellings(labels, notes);
  return annotate_classes(labels);
}

template <class T>
void extend(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

void merge_sounds(const std::vector<Dataset>& parts, Dataset& all) {
  std::vector<Clip> clips;
  std::vector<Clip> backgrounds;
  for (const Dataset& part : parts) {
    extend(clips, part.sounds->clips());
    extend(backgrounds, part.sounds->backgrounds());
  }
  set_clips(all, std::make_shared<const Sounds>(parts.front().sounds->hearing(), clips, backgrounds));
}

}  // namespace

Dataset merge_datasets(std::vector<Dataset> parts, const std::vector<Path>& paths) {
  if (parts.size() == 1) return std::move(parts.front());
  const Dataset& first = parts.front();
  Dataset all{.form = first.form,
              .feature_names = first.feature_names,
              .idle_features = first.idle_features,
              .target_names = first.target_names};
  const bool grouped = std::ranges::any_of(parts, [](const Dataset& part) { return !part.groups.empty(); });
  const bool windows = std::ranges::none_of(parts, [](const Dataset& part) { return part.rows.empty(); });
  std::vector<std::shared_ptr<const Samples>> inputs;
  for (size_t number = 0; number < parts.size(); ++number) {
    const Dataset& part = parts[number];
    require(mismatch(first, part).empty(), "{} cannot be used with {}, since {}. Store both in the same way",
            paths[number].string(), paths.front().string(), mismatch(first, part));
    const std::string prefix = number == 0 ? "" : fmt::format("{}: ", number + 1);
    const int next_group = all.groups.empty() ? 0 : std::ranges::max(all.groups) + 1;
    const int next_row = all.rows.empty() ? 0 : all.rows.back().second;
    for (int sample = 0; sample < std::ssize(part); ++sample) {
      all.names.push_back(prefix + part.name(sample));
      if (grouped) all.groups.push_back(next_group + (part.groups.empty() ? sample : part.groups[sample]));
      if (windows) all.rows.emplace_back(next_row + part.rows[sample].first, next_row + part.rows[sample].second);
    }
    for (const Skipped& skipped : part.skipped)
      all.skipped.push_back({prefix + skipped.name, skipped.reason, skipped.label});
    inputs.push_back(part.inputs);
    extend(all.hashes, part.hashes);
    extend(all.photos, part.photos);
    all.parts.resize(all.hashes.size() - part.parts.size(), DataPart::Training);
    extend(all.parts, part.parts);
    all.warnings.insert(all.warnings.end(), part.warnings.begin(), part.warnings.end());
    std::ranges::copy_if(part.notes, std::back_inserter(all.notes),
                         [&](const std::string& note) { return std::ranges::count(all.notes, note) == 0; });
    extend(all.readers, part.readers);
    all.reading.overrule(part.reading);
    all.cached_bytes += part.cached_bytes;
    all.form.photos &= part.form.photos;
  }
  if (!all.form.photos) all.photos.clear();
  if (std::ranges::count(all.parts, DataPart::Training) == std::ssize(all.parts)) all.parts.clear();
  all.inputs = chain_samples(std::move(inputs));
  if (first.sounds) merge_sounds(parts, all);
  for (size_t output = 0; output < first.annotations.size(); ++output)
    all.annotations.push_back(merge_annotations(parts, output, all.notes));
  return all;
}

}  // namespace hone
