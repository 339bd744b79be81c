#include "engine/data/box_writer.h"

#include <QTemporaryDir>
#include <QXmlStreamWriter>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/model/error.h"

namespace hone {
namespace {

using WrittenJson = nlohmann::ordered_json;
using PhotoNames = std::map<int, std::string>;  ///< By sample.

std::string json_text(const WrittenJson& value) {
  return value.dump(-1, ' ', false, WrittenJson::error_handler_t::replace);
}

double to_thousandths(float value) { return std::round(value * 1e3) / 1e3; }

Box in_pixels(const Box& box, const Photo& photo) {
  return box.within({0, 0, static_cast<float>(photo.width), static_cast<float>(photo.height)});
}

/// A class that the dataset's file lacks gets an id after all of its own.
std::vector<int64_t> class_ids(const Dataset& dataset, const std::vector<std::string>& names) {
  std::vector<std::string> known;
  std::vector<int64_t> known_ids;
  for (const auto& [name, id] : dataset.annotation(0) ? dataset.annotation(0)->class_ids : Annotation().class_ids) {
    known.push_back(name);
    known_ids.push_back(id);
  }
  int64_t last = known.empty() ? 0 : std::ranges::max(known_ids);
  std::vector<int64_t> ids;
  for (const std::string& name : names) {
    const int found = find_label(known, name);
    ids.push_back(found < 0 ? ++last : known_ids[found]);
  }
  return ids;
}

Bytes coco_file(const Dataset& dataset, const BoxedPhotos& boxed, const PhotoNames& photos, bool predicted) {
  WrittenJson file{{"info", {{"description", predicted ? kPredictionsTitle : "Boxes"}}}};
  file["images"] = file["categories"] = file["annotations"] = WrittenJson::array();
  const std::vector<int64_t> ids = class_ids(dataset, boxed.names);
  for (size_t label = 0; label < ids.size(); ++label)
    file["categories"].push_back({{"id", ids[label]}, {"name", boxed.names[label]}});
  std::set<int64_t> distinct;
  for (const auto& [sample, name] : photos) {
    if (const std::optional<int64_t> id = dataset.photos[sample].id) distinct.insert(*id);
  }
  for (const auto& [sample, name] : photos) {
    const Photo& photo = dataset.photos[sample];
    const int64_t id = distinct.size() == photos.size() ? photo.id.value_or(0) : sample + 1;
    file["images"].push_back({{"id", id}, {"file_name", name}, {"width", photo.width}, {"height", photo.height}});
    for (const Box& fractions : boxed.photos[sample].value_or(Boxes()).list) {
      const Box box = in_pixels(fractions, photo);
      WrittenJson entry{{"id", file["annotations"].size() + 1},
                        {"image_id", id},
                        {"category_id", ids[box.label]},
                        {"bbox",
                         {to_thousandths(box.left), to_thousandths(box.top), to_thousandths(box.width()),
                          to_thousandths(box.height())}},
                        {"area", to_thousandths(box.area())},
                        {"iscrowd", box.kind == Box::Kind::Crowd ? 1 : 0}};
      if (box.kind == Box::Kind::Difficult) entry["difficult"] = 1;
      if (predicted) entry["score"] = box.score;
      file["annotations"].push_back(std::move(entry));
    }
  }
  return to_bytes(json_text(file) + "\n");
}

Bytes voc_file(const Photo& photo, const std::string& name, const Boxes& boxes,
               const std::vector<std::string>& names) {
  QByteArray text;
  QXmlStreamWriter xml(&text);
  xml.setAutoFormatting(true);
  const auto put = [&](const char* tag, const auto& value) {
    xml.writeTextElement(tag, QString::fromStdString(fmt::format("{}", value)));
  };
  xml.writeStartElement("annotation");
  put("filename", name);
  xml.writeStartElement("size");
  put("width", photo.width);
  put("height", photo.height);
  put("depth", 3);
  xml.writeEndElement();
  for (const Box& fractions : boxes.list) {
    const Box box = in_pixels(fractions, photo);
    xml.writeStartElement("object");
    put("name", names[box.label]);
    put("difficult", box.kind == Box::Kind::Object ? 0 : 1);
    xml.writeStartElement("bndbox");
    put("xmin", to_thousandths(box.left + 1));
    put("ymin", to_thousandths(box.top + 1));
    put("xmax", to_thousandths(box.right));
    put("ymax", to_thousandths(box.bottom));
    xml.writeEndElement();
    xml.writeEndElement();
  }
  xml.writeEndDocument();
  return to_bytes(text.toStdString());
}

Bytes yolo_file(const Boxes& boxes) {
  std::string text;
  for (const Box& box : boxes.list) {
    if (box.kind != Box::Kind::Crowd)
      text +=
          fmt::format("{} {:.6f} {:.6f} {:.6f} {:.6f}\n", box.label, box.x(), box.y(), box.width(), box.height());
  }
  return to_bytes(text);
}

/// Photos from several folders come to lie in one, so a stem that is taken gets a number.
std::map<std::string, PhotoNames> names_by_part(const Dataset& dataset, const BoxedPhotos& boxed,
                                                const Edits& edits) {
  constexpr std::array kFolders{"train", "valid", "test"};
  std::map<std::string, PhotoNames> parts;
  std::map<std::string, int> uses;
  for (int sample = 0; sample < std::ssize(dataset); ++sample) {
    const auto edit = edits.find(dataset.name(sample));
    if (!boxed.photos[sample] || (edit != edits.end() && edit->second.empty())) continue;
    const Path& path = dataset.photos[sample].path;
    std::string stem = path.stem().string();
    for (int number = 2; uses[folded(stem)]++ > 0; ++number)
      stem = fmt::format("{}-{}", path.stem().string(), number);
    parts[dataset.parts.empty() ? "" : kFolders.at(static_cast<size_t>(dataset.parts[sample]))][sample] =
        stem + path.extension().string();
  }
  return parts;
}

void write_part(const Dataset& dataset, const BoxedPhotos& boxed, const PhotoNames& photos, BoxFormat format,
                const Path& folder) {
  const Path images = format == BoxFormat::Yolo ? folder / "images" : folder;
  create_directories(images);
  if (format == BoxFormat::Yolo) create_directories(folder / "labels");
  if (format == BoxFormat::Coco)
    write_file(folder / "_annotations.coco.json", coco_file(dataset, boxed, photos, false));
  for (const auto& [sample, name] : photos) {
    const Boxes boxes = boxed.photos[sample].value_or(Boxes());
    copy_file(dataset.photos[sample].path, images / name);
    if (format == BoxFormat::Voc)
      write_file((folder / name).replace_extension(".xml"),
                 voc_file(dataset.photos[sample], name, boxes, boxed.names));
    if (format == BoxFormat::Yolo)
      write_file((folder / "labels" / name).replace_extension(".txt"), yolo_file(boxes));
  }
}

}  // namespace

Bytes coco_predictions(const Dataset& dataset, const BoxedPhotos& found, std::span<const int> samples) {
  PhotoNames photos;
  for (const int sample : samples) photos[sample] = dataset.name(sample);
  return coco_file(dataset, found, photos, true);
}

std::string save_boxes(const Dataset& dataset, const Edits& edits, BoxFormat format, const Path& folder) {
  const BoxedPhotos boxed = edited_boxes(dataset, edits);
  const std::map<std::string, PhotoNames> parts = names_by_part(dataset, boxed, edits);
  require(!parts.empty(), "the data has no photo with boxes");
  size_t count = 0;
  try {
    Path place = weakly_canonical(absolute(folder));
    if (!place.has_filename()) place = place.parent_path();
    require(!exists(place) || (is_directory(place) && is_empty(place)),
            "{} is there already. Choose a new or an empty folder", folder.string());
    const QTemporaryDir scratch(QString::fromStdString((place.parent_path() / ".hone-XXXXXX").string()));
    require(scratch.isValid(), "cannot write in {}", place.parent_path().string());
    const Path pending = Path(scratch.path().toStdString()) / "boxes";
    for (const auto& [part, photos] : parts) {
      write_part(dataset, boxed, photos, format, pending / part);
      count += photos.size();
    }
    if (format == BoxFormat::Yolo) {
      // JSON's lists and quotes are YAML's too.
      write_file(pending / "data.yaml", to_bytes(fmt::format("train: {}\nval: {}\nnc: {}\nnames: {}\n",
                                                             parts.contains("train") ? "train/images" : "images",
                                                             parts.contains("valid")   ? "valid/images"
                                                             : parts.contains("train") ? "train/images"
                                                                                       : "images",
                                                             boxed.names.size(), json_text(boxed.names))));
    }
    rename(pending, place);
  } catch (const std::filesystem::filesystem_error& error) {
    fail("cannot write {}: {}", folder.string(), error.code().message());
  }
  return fmt::format("Wrote {} with their boxes to {}", count_of(count, "photo"), folder.string());
}

}  // namespace hone
