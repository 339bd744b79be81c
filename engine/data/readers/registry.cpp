#include <algorithm>

#include "engine/data/readers/archive.h"
#include "engine/data/readers/arrays/array_reader.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/readers/tables/text_targets.h"
#include "engine/data/text.h"

namespace hone {

// One line for each reader, whose file defines NAME_reader(). The more particular ones come first.
#define HONE_READER(name)        \
  extern Reader name##_reader(); \
  readers.push_back(name##_reader())

static std::vector<Reader> all_readers() {
  std::vector<Reader> readers;
  HONE_READER(sound);
  HONE_READER(mask);
  HONE_READER(box);
  HONE_READER(photo);
  HONE_READER(photo_list);
  HONE_READER(table);
  HONE_READER(array);
  return readers;
}

namespace {

Reader reader_for(const Reading& reading) {
  std::vector<Reader> readers = all_readers();
  std::stable_partition(readers.begin(), readers.end(), [&](const Reader& reader) {
    return std::ranges::count(reading.request.preferred_readers, reader.name) > 0;
  });
  const auto found = std::ranges::find_if(readers, [&](const Reader& reader) { return reader.knows(reading); });
  require(found != readers.end(),
          "{} holds no photos, no sounds and no .csv or .tsv tables. For arrays, give the file itself",
          reading.request.path.string());
  return *found;
}

/// A table or a folder may have its targets in columns, and any other file only in a file.
bool targets_lie_apart(const DataRequest& request) {
  std::error_code ignored;
  return !request.targets.empty() && !is_directory(request.path, ignored) &&
         (!is_text(request.path) || is_regular_file(Path(request.targets), ignored));
}

/// The file's targets are for the first output that has any, or else for the first.
void attach_target_file(const Path& file, Reading& reading, Dataset& dataset) {
  const Path& path = reading.request.path;
  if (!dataset.skipped.empty()) {
    fail(
        "{} has rows that are left out, so {} cannot be matched to it. One is {}: {}. Mend them, or put the "
        "targets in a column",
        path.string(), file.string(), dataset.skipped.front().name, dataset.skipped.front().reason);
  }
  size_t output =
      std::ranges::find_if(dataset.annotations, [](const Annotation& one) { return one.values != nullptr; }) -
      dataset.annotations.begin();
  if (output == dataset.annotations.size()) output = 0;
  dataset.annotations.resize(std::max(dataset.annotations.size(), output + 1));
  dataset.annotations[output] = is_text(file)
                                    ? read_text_targets(file, reading.decisions.obey(keys::decimal), dataset)
                                    : read_array_targets(file, reading.request.outputs[output], dataset);
}

}  // namespace

Dataset open_dataset(const DataRequest& request, const Progress& progress) {
  require(elements(request.input()) > 0, "the model's input {} holds no values", to_string(request.input()));
  std::error_code ignored;
  require(exists(request.path, ignored), "there is no file or folder {}. Check the path", request.path.string());
  if (extension_of(request.path) == ".zip" && !is_directory(request.path, ignored)) {
    DataRequest inside = request;
    inside.path = unpacked_folder(request.path);
    return naming_file(request.path, [&] { return open_dataset(inside, progress); });
  }
  Reading reading{request, is_directory(request.path, ignored) ? list_folder(request.path) : std::vector<Listed>(),
                  Decisions(request.settings), progress};
  const bool apart = targets_lie_apart(request);
  if (apart) reading.request.targets.clear();

  const Reader reader = reader_for(reading);
  Dataset dataset = reader.read(reading);
  require(request.inputs.size() == 1 || elements(dataset.inputs->shape()) > elements(request.input()),
          "the model has {} inputs, so the data must be an .npz with the arrays x0, x1 and so on",
          request.inputs.size());
  if (apart) attach_target_file(request.targets, reading, dataset);
  for (const Annotation& annotation : dataset.annotations) {
    if (!annotation.values || annotation.values->size() == dataset.size()) continue;
    fail("{} has {}, but {} has {}. Give one target for each input", request.path.string(),
         count_of(dataset.size(), "input"), apart ? request.targets : "it",
         count_of(annotation.values->size(), "target"));
  }
  dataset.readers = {std::string(reader.name)};
  dataset.reading = reading.decisions.chosen();
  return dataset;
}

}  // namespace hone
