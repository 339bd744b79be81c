// Reads a folder of photos, with or without a folder for each class, or one photo.
#include <algorithm>

#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/photos/photo_dataset.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/model/error.h"

namespace hone {
namespace {

bool holds_photos(const Reading& reading) {
  const auto photos = std::ranges::count_if(reading.files, is_photo, &Listed::path);
  if (!is_directory(reading.request.path)) return is_photo(reading.request.path);
  return photos > 0 && photos >= std::ranges::count_if(reading.files, is_table, &Listed::path);
}

Dataset read_photos(Reading& reading) {
  const Path& path = reading.request.path;
  if (reading.files.empty()) return open_photos({{path, path.filename().string()}}, reading, {});
  require(reading.request.targets.empty(),
          "photos take their classes from their folders. Leave out {}, or give a CSV of paths and labels as {}",
          keys::targets, keys::data);
  Dataset dataset;
  std::vector<Listed> files = reading.files;
  if (take_split(files))
    dataset.notes.emplace_back("The outermost folders are the parts of a split, and those in them the classes.");
  const std::vector<Listed> photos = choose_files(path, files, is_photo, "photo", dataset.skipped);
  return open_photos(photos, reading, std::move(dataset));
}

}  // namespace

Reader photo_reader() { return {"photos", holds_photos, read_photos}; }

}  // namespace hone
