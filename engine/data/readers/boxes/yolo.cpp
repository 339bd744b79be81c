// YOLO: a text file for each photo, beside it or in a folder "labels" that mirrors "images".
#include <yaml-cpp/yaml.h>

#include <QRegularExpression>
#include <cmath>
#include <set>

#include "engine/data/labels.h"
#include "engine/data/limits.h"
#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/text.h"
#include "engine/format/text_file.h"

namespace hone {
namespace {

/// Finds a photo's text file, whatever the letter case of those that are listed.
class LabelFiles {
 public:
  explicit LabelFiles(const std::vector<Listed>& files) {
    for (const Listed& file : files) {
      if (extension_of(file.path) == ".txt") listed_[key(file.path)] = file.path;
    }
  }

  /// Empty if it has none.
  Path of(const Path& photo) const {
    const Path beside = absolute(photo).lexically_normal().replace_extension(".txt");
    std::vector<Path> parts(beside.begin(), beside.end());
    const auto images = std::find_if(parts.rbegin(), parts.rend(),
                                     [](const Path& part) { return folded(part.string()) == "images"; });
    if (images != parts.rend()) *images = "labels";
    Path mirrored;
    for (const Path& part : parts) mirrored /= part;
    for (const Path& path : {mirrored, beside}) {
      if (listed_.contains(key(path))) return listed_.at(key(path));
    }
    std::error_code ignored;
    return is_regular_file(mirrored, ignored) ? mirrored : Path();
  }

 private:
  static QString key(const Path& path) {
    return QString::fromStdString(absolute(path).lexically_normal().string()).toLower();
  }

  std::map<QString, Path> listed_;
};

struct YoloNames {
  std::map<int, std::string> names;
  bool keypoints = false;
};

YoloNames read_yaml_names(const Path& file) {
  YoloNames found;
  try {
    const YAML::Node root = YAML::Load(decode_text(read_file(file, kMaxLabelsBytes)));
    if (!root.IsMap() || !root["names"]) return found;
    for (const auto& entry : root["names"]) {
      const bool listed = root["names"].IsSequence();
      const int number = listed ? static_cast<int>(found.names.size()) : entry.first.as<int>();
      found.names[number] = trimmed(listed ? entry.as<std::string>() : entry.second.as<std::string>());
    }
    found.keypoints = root["kpt_shape"].IsDefined();
  } catch (const YAML::Exception& error) {
    fail("{}: line {}: {}", file.string(), error.mark.line + 1, error.msg);
  }
  return found;
}

/// From the folder or, as when it is one part of a split, from a folder around it.
YoloNames find_yolo_names(const Path& folder, const std::vector<Listed>& files) {
  constexpr int kLevels = 3;
  std::vector<Path> places;
  for (const Listed& file : files) places.push_back(file.path);
  std::ranges::stable_sort(places, {},
                           [](const Path& path) { return folded(path.filename().string()) != "data.yaml"; });
  Path above = weakly_canonical(absolute(folder));
  for (int level = 0; level < kLevels; ++level) {
    above = above.parent_path();
    for (const char* name : {"data.yaml", "dataset.yaml", "classes.txt", "obj.names"}) {
      if (std::error_code ignored; is_regular_file(above / name, ignored)) places.push_back(above / name);
    }
  }
  for (const Path& path : places) {
    const std::string extension = extension_of(path);
    YoloNames found;
    if (extension == ".yaml" || extension == ".yml") found = read_yaml_names(path);
    if (extension == ".names" || extension == ".labels" || folded(path.filename().string()) == "classes.txt") {
      for (const std::string& name : without_numbers(read_labels(path)))
        found.names.emplace(static_cast<int>(found.names.size()), name);
    }
    if (!found.names.empty()) return found;
  }
  return {};
}

/// Spaces part them, and a comma is then a decimal mark. Without spaces, commas or semicolons part them.
std::vector<float> numbers_in_line(const QString& line) {
  static const QRegularExpression kSpaces("[,;]?\\s+|;");
  QStringList cells = line.split(kSpaces, Qt::SkipEmptyParts);
  if (cells.size() == 1) cells = cells.front().split(',', Qt::SkipEmptyParts);
  std::vector<float> numbers;
  for (QString& cell : cells) {
    numbers.push_back(parse_number(cell.replace(',', '.').toStdString(), '.').value_or(NAN));
    require(!std::isnan(numbers.back()), "{} is no number", in_quotes(cell.toStdString()));
  }
  return numbers;
}

/// A longer line has a confidence or keypoints after its box, or else is an outline.
Box box_in_line(std::span<const float> numbers, bool keypoints) {
  bool visibilities = numbers.size() % 3 == 1;
  for (size_t at = 6; at < numbers.size(); at += 3)
    visibilities &= numbers[at] == 0 || numbers[at] == 1 || numbers[at] == 2;
  if (numbers.size() < 6 || numbers.size() % 2 == 1 || keypoints || visibilities)
    return Box::around(numbers[0], numbers[1], numbers[2], numbers[3]);
  Box box{INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (size_t at = 0; at < numbers.size(); at += 2) {
    box = {std::min(box.left, numbers[at]), std::min(box.top, numbers[at + 1]), std::max(box.right, numbers[at]),
           std::max(box.bottom, numbers[at + 1])};
  }
  return box;
}

DrawnBox read_yolo_line(const QString& line, const YoloNames& known) {
  const std::vector<float> numbers = numbers_in_line(line);
  require(numbers.size() >= 5 && numbers[0] >= 0 && numbers[0] < 1e9F && numbers[0] == std::floor(numbers[0]),
          "it is not a class number, a centre and a size, as in \"0 0.5 0.5 0.2 0.3\"");
  const auto number = static_cast<int>(numbers[0]);
  require(known.names.empty() || known.names.contains(number), "class {} is not among the {} that have names",
          number, known.names.size());
  return {known.names.empty() ? std::to_string(number) : known.names.at(number),
          box_in_line(std::span(numbers).subspan(1), known.keypoints)};
}

std::vector<DrawnBox> read_yolo_file(const Path& file, const YoloNames& known) {
  const QStringList lines = QString::fromStdString(decode_text(read_file(file, kMaxLabelsBytes))).split('\n');
  std::vector<DrawnBox> boxes;
  for (qsizetype index = 0; index < lines.size(); ++index) {
    const QString line = lines[index].section('#', 0, 0).trimmed();
    if (line.isEmpty()) continue;
    boxes.push_back(naming_file(fmt::format("{}: line {}", file.string(), index + 1),
                                [&] { return read_yolo_line(line, known); }));
  }
  return boxes;
}

}  // namespace

bool has_yolo_labels(const std::vector<Listed>& files) {
  const LabelFiles labels(files);
  return std::ranges::any_of(
      files, [&](const Listed& file) { return is_photo(file.path) && !labels.of(file.path).empty(); });
}

Drawings read_yolo(const Path& folder, const std::vector<Listed>& files, const Progress& progress) {
  if (!has_yolo_labels(files)) return {};
  const LabelFiles labels(files);
  const YoloNames known = find_yolo_names(folder, files);
  Drawings drawings{.format = "YOLO"};
  size_t without = 0;
  for (size_t index = 0; index < files.size(); ++index) {
    if (!is_photo(files[index].path)) continue;
    const Path file = labels.of(files[index].path);
    without += file.empty();
    drawings.photos.push_back({.source = file.filename().string(),
                               .photos = {files[index].name},
                               .boxes = file.empty() ? std::vector<DrawnBox>() : read_yolo_file(file, known),
                               .fractions = true});
    if (progress) progress("Reading boxes", index + 1, files.size());
  }
  if (without > 0)
    drawings.notes.push_back(
        fmt::format("No label file means no objects, which holds for {}.", count_of(without, "photo")));
  if (known.names.empty())
    drawings.notes.emplace_back("There is no data.yaml or classes.txt, so the classes have only numbers.");
  return drawings;
}

}  // namespace hone
