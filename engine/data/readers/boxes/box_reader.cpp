// Reads photos with boxes in Pascal VOC, COCO or YOLO files, wherever in the folder those lie.
#include <QRegularExpression>
#include <set>

#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/photos/photo_dataset.h"
#include "engine/data/readers/reading.h"
#include "engine/data/text.h"

namespace hone {
namespace {

QStringList path_parts(const std::string& name) {
  return QString::fromStdString(name).toLower().replace('\\', '/').split('/', Qt::SkipEmptyParts);
}

/// The part of a split that the folders in a path name, if they name one.
std::optional<DataPart> part_named_in(const std::string& name) {
  static const QRegularExpression kPart(
      "^(?:obj_)?(?:(train(?:ing)?)|(val(?:id(?:ation)?)?)|(test(?:ing)?))\\d*(?:_data)?$");
  std::optional<DataPart> part;
  for (const QString& folder : path_parts(name)) {
    const QRegularExpressionMatch match = kPart.match(folder);
    if (match.hasMatch()) part = static_cast<DataPart>(match.lastCapturedIndex() - 1);
  }
  return part;
}

/// Tools state a photo's path as it was on their own machine, and may have converted the photo since.
class PhotoIndex {
 public:
  explicit PhotoIndex(const std::vector<Listed>& photos) : photos_(photos) {
    for (int index = 0; index < std::ssize(photos); ++index) {
      by_name_[photos[index].name] = index;
      by_stem_.emplace(stem(path_parts(photos[index].name).back()), index);
    }
  }

  /// Among photos of the same stem, the one whose folders and extension agree most. kNone if there is none.
  int find(const Drawn& drawn) const {
    if (drawn.fractions) return by_name_.at(drawn.photos.front());
    QStringList hints = path_parts(drawn.source);
    for (const std::string& name : drawn.photos) hints += path_parts(name);
    for (const std::string& name : drawn.photos) {
      const auto [first, last] = by_stem_.equal_range(stem(path_parts(name).value(path_parts(name).size() - 1)));
      const auto agreement = [&](const auto& entry) {
        const QStringList parts = path_parts(photos_[entry.second].name);
        return std::pair(std::ranges::count_if(parts, [&](const QString& part) { return hints.contains(part); }),
                         -parts.size());
      };
      if (first == last) continue;
      // Each part of a split may number its photos from 1.
      const int best = std::ranges::max_element(first, last, {}, agreement)->second;
      const std::optional<DataPart> own = part_named_in(drawn.source);
      if (!own || part_named_in(photos_[best].name).value_or(*own) == *own) return best;
    }
    return kNone;
  }

 private:
  static QString stem(const QString& file) { return file.left(file.lastIndexOf('.')); }

  const std::vector<Listed>& photos_;
  std::map<std::string, int> by_name_;
  std::multimap<QString, int> by_stem_;
};

bool names_a_whole_set(const Path& path) {
  return std::set<std::string>{".json", ".yaml", ".yml"}.contains(extension_of(path));
}

bool holds_boxes(const Reading& reading) {
  if (!reading.request.detects) return false;
  if (reading.files.empty()) return names_a_whole_set(reading.request.path);
  const auto describes = [](const Listed& file) {
    return extension_of(file.path) == ".xml" || extension_of(file.path) == ".json";
  };
  return std::ranges::any_of(reading.files, is_photo, &Listed::path) &&
         (std::ranges::any_of(reading.files, describes) || has_yolo_labels(reading.files));
}

/// Of a file that was given by itself: its folder or, if that has no photos, the one around it.
Path folder_of_set(const Path& file) {
  const Path folder = absolute(file).lexically_normal().parent_path();
  return std::ranges::any_of(list_folder(folder), is_photo, &Listed::path) ? folder : folder.parent_path();
}

Drawings read_drawings(const Reading& reading, const Path& folder, const std::vector<Listed>& files) {
  const Path& given = reading.request.path;
  if (reading.files.empty() && extension_of(given) == ".json")
    return read_coco({{given, absolute(given).lexically_normal().lexically_relative(folder).string()}});
  Drawings drawings = reading.files.empty() ? Drawings() : read_voc(files, reading.progress);
  if (drawings.format.empty()) drawings = read_yolo(folder, files, reading.progress);
  return drawings.format.empty() ? read_coco(files) : drawings;
}

/// By the photo's name.
std::map<std::string, const Drawn*> match_photos(const Drawings& drawings, const std::vector<Listed>& photos,
                                                 Dataset& dataset) {
  const PhotoIndex index(photos);
  std::map<std::string, const Drawn*> matched;
  for (const Drawn& drawn : drawings.photos) {
    const int photo = index.find(drawn);
    if (photo == kNone) {
      dataset.skipped.push_back(
          {drawn.source, fmt::format("its photo {} is missing", in_quotes(drawn.photos.back()))});
      continue;
    }
    const auto [place, added] = matched.try_emplace(photos[photo].name, &drawn);
    require(added, "{} and {} both give the boxes of {}. Remove one of them", place->second->source, drawn.source,
            photos[photo].name);
  }
  return matched;
}

/// Where the folder holds a split, by the names of the folders in it.
void find_parts(Dataset& dataset) {
  for (const std::string& name : dataset.names)
    dataset.parts.push_back(part_named_in(name).value_or(DataPart::Training));
  const auto count = [&](DataPart part) { return std::ranges::count(dataset.parts, part); };
  if (count(DataPart::Training) == 0 || count(DataPart::Training) == std::ssize(dataset))
    return dataset.parts.clear();
  dataset.notes.push_back(
      fmt::format("The folder holds a split into {} training, {} validation and {} test photos.",
                  count(DataPart::Training), count(DataPart::Validation), count(DataPart::Test)));
}

/// Roboflow exports augmented copies of a photo as NAME.rf.HASH.jpg.
void group_copies(Dataset& dataset) {
  std::map<std::string, int> groups;
  for (const std::string& name : dataset.names)
    dataset.groups.push_back(groups.try_emplace(name.substr(0, name.rfind(".rf.")), groups.size()).first->second);
  if (groups.size() == dataset.size()) dataset.groups.clear();
}

Dataset read_boxed_photos(Reading& reading) {
  const DataRequest& request = reading.request;
  require(request.targets.empty(), "the boxes are these photos' targets. Leave out {}", keys::targets);
  const bool by_file = reading.files.empty();
  const Path folder = by_file ? folder_of_set(request.path) : request.path;
  const std::vector<Listed> files = by_file ? list_folder(folder) : reading.files;
  const Drawings drawings = read_drawings(reading, folder, files);
  std::vector<Listed> photos;
  for (const Listed& file : files) {
    // Pascal VOC keeps its masks there, under the names of the photos.
    if (is_photo(file.path) && !file.label.starts_with("Segmentation")) photos.push_back({file.path, file.name});
  }
  Dataset dataset{.skipped = drawings.skipped, .notes = drawings.notes};
  const std::map<std::string, const Drawn*> matched = match_photos(drawings, photos, dataset);
  if (by_file) std::erase_if(photos, [&](const Listed& photo) { return !matched.contains(photo.name); });
  require(!photos.empty(), "{} gives the boxes of no photo in {}", request.path.string(), folder.string());
  dataset = open_photos(photos, reading, std::move(dataset));
  if (drawings.format.empty()) return dataset;

  std::vector<const Drawn*> drawn;
  for (size_t sample = 0; sample < dataset.size(); ++sample) {
    drawn.push_back(matched.contains(dataset.names[sample]) ? matched.at(dataset.names[sample]) : nullptr);
    if (drawn.back()) dataset.photos[sample].id = drawn.back()->id;
  }
  dataset.annotations = {annotate_boxes(place_boxes(drawn, dataset))};
  dataset.annotations.front().class_ids = drawings.class_ids;
  dataset.notes.push_back(fmt::format("The boxes are from {} files.", drawings.format));
  find_parts(dataset);
  group_copies(dataset);
  return dataset;
}

}  // namespace

Reader box_reader() { return {"boxes", holds_boxes, read_boxed_photos}; }

}  // namespace hone
