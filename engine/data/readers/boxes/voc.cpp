// Pascal VOC: an XML file for each photo.
#include <QXmlStreamReader>
#include <cmath>

#include "engine/data/limits.h"
#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/text.h"

namespace hone {
namespace {

class VocFile {
 public:
  explicit VocFile(const Bytes& bytes) : xml_(QByteArray(bytes.text().data(), std::ssize(bytes))) {}

  /// None for XML of another kind.
  std::optional<Drawn> read(const std::string& name) {
    Drawn drawn{.source = name, .photos = {name}};
    const bool annotation = next() && tag() == "annotation";
    while (annotation && next()) {
      if (tag() == "object") {
        drawn.boxes.push_back(object());
      } else if (tag() == "size") {
        size(drawn);
      } else if (tag() == "filename") {
        drawn.photos.push_back(text());
      } else {
        xml_.skipCurrentElement();
      }
    }
    expect(!xml_.hasError(), xml_.errorString().toStdString());
    return annotation ? std::optional(drawn) : std::nullopt;
  }

 private:
  bool next() { return xml_.readNextStartElement(); }
  QString tag() const { return xml_.name().toString().toLower(); }
  std::string text() { return xml_.readElementText(QXmlStreamReader::SkipChildElements).trimmed().toStdString(); }

  void expect(bool holds, const std::string& otherwise) const {
    require(holds, "line {}: {}", xml_.lineNumber(),
            xml_.hasError() ? xml_.errorString().toStdString() : otherwise);
  }

  static std::optional<float> number(std::string digits) {
    std::ranges::replace(digits, ',', '.');
    return parse_number(digits, '.');
  }

  void size(Drawn& drawn) {
    while (next()) {
      const QString name = tag();
      const auto side = static_cast<int>(std::clamp(number(text()).value_or(0), 0.0F, 1e9F));
      if (name == "width") drawn.width = side;
      if (name == "height") drawn.height = side;
    }
  }

  void edges(Box& box) {
    const std::map<QString, float*> places{
        {"xmin", &box.left}, {"ymin", &box.top}, {"xmax", &box.right}, {"ymax", &box.bottom}};
    while (next()) {
      const auto place = places.find(tag());
      const std::string digits = text();
      if (place == places.end()) continue;
      *place->second = number(digits).value_or(NAN);
      expect(!std::isnan(*place->second), fmt::format("{} is no number", in_quotes(digits)));
    }
  }

  /// Its parts, which have names and boxes of their own, are passed over.
  DrawnBox object() {
    DrawnBox object{.box = {NAN, NAN, NAN, NAN}};
    while (next()) {
      if (tag() == "name") {
        object.name = text();
      } else if (tag() == "bndbox") {
        edges(object.box);
      } else if (tag() == "difficult") {
        if (const std::string said = folded(text()); said == "1" || said == "true")
          object.box.kind = Box::Kind::Difficult;
      } else {
        xml_.skipCurrentElement();
      }
    }
    return object;
  }

  QXmlStreamReader xml_;
};

}  // namespace

Drawings read_voc(const std::vector<Listed>& files, const Progress& progress) {
  Drawings drawings;
  for (size_t index = 0; index < files.size(); ++index) {
    const Listed& file = files[index];
    if (extension_of(file.path) != ".xml") continue;
    const Bytes bytes = read_file(file.path, kMaxAnnotationBytes);
    const std::optional<Drawn> drawn = naming_file(file.path, [&] { return VocFile(bytes).read(file.name); });
    if (drawn) drawings.photos.push_back(*drawn);
    if (progress) progress("Reading boxes", index + 1, files.size());
  }
  if (drawings.photos.empty()) return {};
  drawings.format = "Pascal VOC";
  // The format counts pixels from 1. Many tools count from 0, which shows where a box touches the edge.
  const bool from_zero = std::ranges::any_of(drawings.photos, [](const Drawn& drawn) {
    return std::ranges::any_of(drawn.boxes,
                               [](const DrawnBox& one) { return one.box.left == 0 || one.box.top == 0; });
  });
  if (from_zero) drawings.notes.emplace_back("Some boxes start at pixel 0, so all are taken to count from 0.");
  for (Drawn& drawn : drawings.photos) {
    for (auto& [name, box] : drawn.boxes) {
      if (!from_zero) box = box.with_edges(box.left - 1, box.top - 1, box.right, box.bottom);
    }
  }
  return drawings;
}

}  // namespace hone
