#include "engine/data/readers/tables/workbook.h"

#include <QXmlStreamReader>
#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "engine/data/limits.h"
#include "engine/data/text.h"
#include "engine/format/zip.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr uint64_t kMaxWorkbookBytes = 4 * kMaxTableBytes;
constexpr int kMostSheetRows = 1 << 20;
constexpr int kMostSheetColumns = 1 << 14;

using Parts = std::map<std::string, Bytes>;

/// Calls `visit` at the start of each element of a part, if the workbook has that part.
void each_element(const Parts& parts, const std::string& name,
                  const std::function<void(QXmlStreamReader&)>& visit) {
  if (!parts.contains(name)) return;
  QXmlStreamReader xml(QByteArray::fromRawData(parts.at(name).text().data(), std::ssize(parts.at(name))));
  while (!xml.atEnd()) {
    require(xml.readNext() != QXmlStreamReader::DTD, "its part {} declares entities, which no workbook does",
            in_quotes(name));
    if (xml.isStartElement()) visit(xml);
  }
  require(!xml.hasError(), "its part {} is damaged. Save the workbook again", in_quotes(name));
}

std::string attribute_of(const QXmlStreamReader& xml, QStringView name) {
  for (const QXmlStreamAttribute& attribute : xml.attributes()) {
    if (attribute.name() == name) return attribute.value().toString().toStdString();
  }
  return "";
}

/// The value of a cell or of a shared string, without its formula and its hints for pronunciation.
std::string content_of(QXmlStreamReader& xml) {
  QString text;
  for (int depth = 1; depth > 0 && !xml.atEnd();) {
    xml.readNext();
    if (xml.isEndElement()) --depth;
    if (!xml.isStartElement()) continue;
    if (xml.name() == u"t" || xml.name() == u"v") {
      text += xml.readElementText();
    } else if (xml.name() == u"rPh") {
      xml.skipCurrentElement();
    } else {
      ++depth;
    }
  }
  return text.simplified().toStdString();
}

/// From 1, for a reference such as "AB12". 0 if there is none.
int column_number(const std::string& reference) {
  int number = 0;
  for (size_t place = 0; place < 4 && std::isupper(static_cast<unsigned char>(reference.c_str()[place])); ++place)
    number = 26 * number + reference[place] - 'A' + 1;
  return number;
}

std::string sheet_as_csv(const Parts& parts, const std::string& name, const std::vector<std::string>& strings) {
  std::vector<std::vector<std::pair<int, std::string>>> rows;
  int column = 0;
  int width = 1;
  uint64_t size = 0;
  each_element(parts, name, [&](QXmlStreamReader& xml) {
    if (xml.name() == u"row") {
      const size_t row =
          std::max<size_t>(rows.size() + 1, QString::fromStdString(attribute_of(xml, u"r")).toUInt());
      require(row <= kMostSheetRows, "it has more rows than a sheet can");
      rows.resize(row);
      column = 0;
    }
    if (xml.name() != u"c" || rows.empty()) return;
    column = std::max(column + 1, column_number(attribute_of(xml, u"r")));
    const std::string type = attribute_of(xml, u"t");
    std::string text = content_of(xml);
    if (text.empty()) return;
    const uint shared = QString::fromStdString(text).toUInt();
    require(column <= kMostSheetColumns && (type != "s" || shared < strings.size()),
            "row {} is damaged. Save the workbook again", rows.size());
    if (type == "s" || type == "b") text = type == "s" ? strings[shared] : text == "0" ? "False" : "True";
    width = std::max(width, column);
    require((size += text.size()) + rows.size() * width <= kMaxTableBytes,
            "as text, it is past the limit of {} bytes. Use a part of it", kMaxTableBytes);
    rows.back().emplace_back(column, QString::fromStdString(text).replace('"', "\"\"").toStdString());
  });
  std::string csv;
  for (const auto& row : rows) {
    column = 1;
    for (const auto& [place, text] : row)
      csv += std::string(place - std::exchange(column, place), ',') + '"' + text + '"';
    csv += std::string(row.empty() ? 0 : width - column, ',') + '\n';
  }
  return size > 0 ? csv : "";
}

}  // namespace

WorkbookSheet read_workbook(const Bytes& file) {
  Parts parts;
  for (const NamedBytes& part : read_zip(file, kMaxWorkbookBytes)) parts[part.name] = part.bytes;
  require(parts.contains("xl/workbook.xml"), "it is no Excel workbook. Save it as .xlsx, or as CSV");
  std::map<std::string, std::string> targets;
  each_element(parts, "xl/_rels/workbook.xml.rels", [&](QXmlStreamReader& xml) {
    const std::string target = attribute_of(xml, u"Target");
    targets[attribute_of(xml, u"Id")] = target.starts_with('/') ? target.substr(1) : "xl/" + target;
  });
  std::vector<std::string> strings;
  each_element(parts, "xl/sharedStrings.xml", [&](QXmlStreamReader& xml) {
    if (xml.name() == u"si") strings.push_back(content_of(xml));
  });
  WorkbookSheet largest;
  int filled = 0;
  each_element(parts, "xl/workbook.xml", [&](QXmlStreamReader& xml) {
    if (xml.name() != u"sheet" || attribute_of(xml, u"state").ends_with("idden")) return;
    const auto target = targets.extract(attribute_of(xml, u"id"));
    std::string csv = target ? sheet_as_csv(parts, target.mapped(), strings) : "";
    filled += !csv.empty();
    if (csv.size() > largest.csv.size())
      largest = {std::move(csv), fmt::format("Of the workbook's sheets, the largest is read: {}.",
                                             in_quotes(attribute_of(xml, u"name")))};
  });
  if (filled < 2) largest.note.clear();
  return largest;
}

}  // namespace hone
