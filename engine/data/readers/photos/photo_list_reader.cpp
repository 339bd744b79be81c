// Reads a table that lists photos.
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/photos/photo_dataset.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/file_list.h"

namespace hone {
namespace {

/// A model of rows has no use for a column of file names, and is spared a second reading.
bool lists_photos(const Reading& reading) {
  return sample_shape(reading.request.input()).size() > 1 && lists_files(reading, is_photo);
}

Dataset read_photo_list(Reading& reading) {
  Dataset dataset;
  const std::vector<Listed> photos = read_file_list(reading, is_photo, dataset);
  return open_photos(photos, reading, std::move(dataset));
}

}  // namespace

Reader photo_list_reader() { return {"photo list", lists_photos, read_photo_list}; }

}  // namespace hone
