#include "ui/data/class_edits.h"

#include <algorithm>
#include <set>

#include "engine/data/boxes.h"
#include "engine/data/labels.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/renames.h"
#include "engine/data/sound/recording.h"
#include "engine/model/error.h"
#include "ui/storage/storage.h"

namespace hone::ui {
namespace {

void rename_in_box_edits(const Dataset& dataset, Edits& edits, const std::string& from, const std::string& to) {
  BoxedPhotos boxed = edited_boxes(dataset, edits);
  std::ranges::replace(boxed.names, from, to);
  for (size_t photo = 0; photo < boxed.photos.size(); ++photo) {
    const auto edit = edits.find(dataset.name(photo));
    if (edit != edits.end() && !edit->second.empty())
      edit->second = boxes_as_edit(boxed.photos[photo].value_or(Boxes()).list, boxed.names);
  }
}

}  // namespace

std::map<std::string, int> class_outputs(const Task& task) {
  const Annotation* annotation = task.train.dataset->annotation(task.spec.outputs.front().index);
  if (!annotation || annotation->class_names.empty()) return {};
  std::map<std::string, int> outputs;
  std::map<int, std::vector<std::string>> spellings;
  for (const auto& [name, output] : task.spec.outputs.front().class_outputs) {
    // Validation data may spell a class otherwise, and a map names each class once.
    if (find_label(spellings[output], name) == kNone) outputs[name] = output;
    spellings[output].push_back(name);
  }
  return outputs;
}

std::string data_name(const Task& task, int output) {
  for (const auto& [name, own] : task.spec.outputs.front().class_outputs) {
    if (own == output && names_classes(task)) return name;
  }
  return task.classes()[output];
}

bool names_classes(const Task& task) {
  const Annotation* annotation = task.train.dataset->annotation(0);
  return annotation && (annotation->box_names || !annotation->class_names.empty());
}

bool takes_files(const Task& task) {
  const Dataset& dataset = *task.train.dataset;
  return names_classes(task) && !task.train.classes().empty() && (dataset.form.photos || dataset.has_clips());
}

Settings with_outputs_swapped(const Setup& task, Settings settings, int one, int other) {
  std::string text;
  for (const auto& [name, output] : class_outputs(task))
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name,
                        output == one     ? other
                        : output == other ? one
                                          : output);
  settings.set(keys::class_map, text);
  // With a map alone, a head that is to be replaced would be kept.
  settings.set(keys::classes, task.chosen.text(keys::classes));
  return settings;
}

Settings with_class_renamed(const Task& task, Settings settings, int output, const std::string& name) {
  const Dataset& dataset = *task.train.dataset;
  const Annotation& annotation = *dataset.annotation(0);
  const std::string old = data_name(task, output);
  const bool stored = find_label(annotation.box_names.value_or(annotation.class_names), old) != kNone;
  if (stored) settings.add(keys::rename, old + "=" + name);
  if (annotation.box_names) rename_in_box_edits(dataset, settings.edits, old, name);
  for (int sample = 0; sample < std::ssize(task.train.classes()); ++sample) {
    const auto edit = settings.edits.find(dataset.name(sample));
    const bool changes = edit == settings.edits.end() ? !names_classes(task) : !edit->second.empty();
    if (changes && task.train.classes()[sample] == output) settings.edits[dataset.name(sample)] = name;
  }
  // A map has the old name.
  if (settings.has(keys::class_map)) {
    settings.set(keys::class_map, "");
    settings.set(keys::classes, "");
  }
  return settings;
}

std::vector<ListedSample> samples_among(const Task& task, std::span<const Path> paths, const std::string& label) {
  const auto suits = task.train.dataset->has_clips() ? is_sound : is_photo;
  std::vector<ListedSample> samples;
  for (const Path& path : paths) {
    for (const Listed& file : is_directory(path) ? list_folder(path) : std::vector<Listed>{{path}}) {
      if (suits(file.path)) samples.push_back({.file = file.path, .label = label});
    }
  }
  require(!samples.empty(), "There is no {} among those files.",
          task.train.dataset->has_clips() ? "sound" : "photo");
  return samples;
}

Settings with_samples_added(const Task& task, const Project& project, std::vector<ListedSample> samples) {
  Settings settings = project.settings;
  std::set<Path> present;
  for (const ListedSample& sample : mended_samples(task)) present.insert(sample.file);
  std::erase_if(samples, [&](const ListedSample& sample) {
    return sample.file.empty() || !present.insert(sample.file).second;
  });
  require(!samples.empty(), "The data has those files already. Relabel gives them another class.");
  for (ListedSample& sample : samples) sample.confidence = NAN;
  const std::string column = settings.text(keys::targets);
  const size_t place =
      add_to_own_list(project.folder, settings,
                      sample_list(samples, {}, column.empty() ? "label" : column, settings.text(keys::group)));
  // The list is read through the renames too, and one of those may concern an earlier class of this name.
  for (const ListedSample& sample : samples) {
    if (renamed(sample.label, settings.texts(keys::rename)) != sample.label)
      settings.edits[fmt::format("{}: {}", place + 1, absolute(sample.file).string())] = sample.label;
  }
  return settings;
}

}  // namespace hone::ui
