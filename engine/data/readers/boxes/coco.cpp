// COCO: one JSON file for many photos.
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/data/limits.h"
#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/text.h"
#include "engine/format/text_file.h"

namespace hone {
namespace {

using CocoJson = nlohmann::json;

CocoJson parse_coco(const std::string& text) {
  static constexpr int kDeepest = 64;
  // Outlines are most of such a file, and are not needed.
  const auto wanted = [](int depth, CocoJson::parse_event_t event, const CocoJson& part) {
    require(depth <= kDeepest, "it is nested past the limit of {} levels", kDeepest);
    return event != CocoJson::parse_event_t::key || part != "segmentation";
  };
  try {
    return CocoJson::parse(text, wanted);
  } catch (const CocoJson::exception& error) {
    const std::string_view message = error.what();
    fail("{}", message.substr(message.find(']') + 2));
  }
}

/// Not a number if it is none, also as text.
float coco_number(const CocoJson& value) {
  if (value.is_string()) return parse_number(value.get<std::string>(), '.').value_or(NAN);
  return value.is_number() ? value.get<float>() : value == true ? 1 : NAN;
}

/// Tools write ids as numbers or as text.
std::string coco_key(const CocoJson& id) { return id.is_string() ? id.get<std::string>() : id.dump(); }

const CocoJson& coco_member(const CocoJson& item, const char* name) {
  static const CocoJson kAbsent;
  return item.is_object() && item.contains(name) ? item[name] : kAbsent;
}

Box coco_box(const CocoJson& annotation) {
  const CocoJson& sides = coco_member(annotation, "bbox");
  const auto side = [&](size_t at) { return sides.is_array() && sides.size() == 4 ? coco_number(sides[at]) : NAN; };
  Box box{side(0), side(1), side(0) + side(2), side(1) + side(3)};
  if (coco_number(coco_member(annotation, "difficult")) == 1) box.kind = Box::Kind::Difficult;
  if (coco_number(coco_member(annotation, "iscrowd")) == 1) box.kind = Box::Kind::Crowd;
  return box;
}

void add_coco_file(const CocoJson& file, const std::string& source, Drawings& drawings) {
  std::map<std::string, std::string> names;
  for (const CocoJson& category : coco_member(file, "categories")) {
    const CocoJson& id = coco_member(category, "id");
    require(!id.is_null() && !coco_member(category, "name").is_null(), "category {} has no id or no name",
            names.size() + 1);
    const std::string& name = names[coco_key(id)] = trimmed(coco_key(category["name"]));
    if (id.is_number_integer()) drawings.class_ids[name] = id;
  }
  std::map<std::string, size_t> places;
  for (const CocoJson& image : file["images"]) {
    const CocoJson& id = coco_member(image, "id");
    require(!id.is_null() && coco_member(image, "file_name").is_string(), "image {} has no id or no file_name",
            places.size() + 1);
    require(places.try_emplace(coco_key(id), drawings.photos.size()).second, "two images have the id {}",
            coco_key(id));
    const auto side = [&](const char* name) {
      return static_cast<int>(std::fmin(std::fmax(coco_number(coco_member(image, name)), 0), 1e9));
    };
    drawings.photos.push_back({.source = source,
                               .photos = {image["file_name"]},
                               .width = side("width"),
                               .height = side("height"),
                               .id = id.is_number_integer() ? std::optional<int64_t>(id) : std::nullopt});
  }
  for (size_t number = 0; const CocoJson& annotation : file["annotations"]) {
    ++number;
    const std::string image = coco_key(coco_member(annotation, "image_id"));
    if (!places.contains(image)) {
      drawings.skipped.push_back({fmt::format("annotation {} of {}", number, source),
                                  fmt::format("the file lists no image {}", in_quotes(image))});
      continue;
    }
    drawings.photos[places[image]].boxes.push_back(
        {names[coco_key(coco_member(annotation, "category_id"))], coco_box(annotation)});
  }
}

}  // namespace

Drawings read_coco(const std::vector<Listed>& files) {
  Drawings drawings;
  for (const Listed& listed : files) {
    if (extension_of(listed.path) != ".json") continue;
    const std::string text = decode_text(read_file(listed.path, kMaxAnnotationBytes));
    naming_file(listed.path, [&] {
      const CocoJson file = parse_coco(text);
      const CocoJson& annotations = coco_member(file, "annotations");
      if (!coco_member(file, "images").is_array() || !annotations.is_array()) return;
      if (!annotations.empty() && coco_member(coco_member(file, "info"), "description") == kPredictionsTitle)
        return;
      add_coco_file(file, listed.name, drawings);
      drawings.format = "COCO";
    });
  }
  return drawings;
}

}  // namespace hone
