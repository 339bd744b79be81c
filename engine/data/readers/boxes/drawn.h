// Boxes as annotation files give them, before they meet their photos.
#pragma once

#include "engine/data/boxes.h"
#include "engine/data/readers/reader.h"

namespace hone {

struct DrawnBox {
  std::string name;
  Box box;  ///< In pixels from 0, or in fractions.
};

/// What one file says of one photo.
struct Drawn {
  std::string source;               ///< That file, as its path from the data's folder.
  std::vector<std::string> photos;  ///< The names that the photo may have, the likeliest first.
  std::vector<DrawnBox> boxes;
  bool fractions = false;
  int width = 0;  ///< Of the photo, as the file states it. 0 if it does not.
  int height = 0;
  std::optional<int64_t> id;
};

struct Drawings {
  std::string format;  ///< For people. Empty if the data has no such files.
  std::vector<Drawn> photos;
  std::map<std::string, int64_t> class_ids;
  std::vector<std::string> notes;
  std::vector<Skipped> skipped;
};

/// Each reads all of its format's files, and throws, with the file and the line, for one that is damaged.
Drawings read_voc(const std::vector<Listed>& files, const Progress& progress);
Drawings read_coco(const std::vector<Listed>& files);
/// `folder` holds the files. Class names, and a folder of labels, may also lie outside it.
Drawings read_yolo(const Path& folder, const std::vector<Listed>& files, const Progress& progress);
bool has_yolo_labels(const std::vector<Listed>& files);

/// The boxes of the dataset's photos. `drawn` has an entry for each, or null. Adds the boxes that cannot be used to
/// what the dataset skipped.
BoxedPhotos place_boxes(const std::vector<const Drawn*>& drawn, Dataset& dataset);

}  // namespace hone
