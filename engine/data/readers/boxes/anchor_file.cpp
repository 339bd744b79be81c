#include "engine/data/readers/boxes/anchor_file.h"

#include <QRegularExpression>

#include "engine/data/limits.h"
#include "engine/data/readers/arrays/npy.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/sheet.h"
#include "engine/data/text.h"

namespace hone {
namespace {

void add_anchor(std::vector<float> row, std::vector<float>& anchors) {
  require(row.size() == 2 || row.size() == 4, "an anchor is x and y, or x, y, width and height");
  row.resize(4, 1);
  anchors.insert(anchors.end(), row.begin(), row.end());
}

/// For each column, its place among x, y, width and height. Empty if the cells are no such header.
std::vector<size_t> anchor_columns(const std::vector<std::string>& cells) {
  static const QRegularExpression kName("(x)|(y)|(^w)|(^h)");
  std::vector<size_t> places;
  for (const std::string& cell : cells)
    places.push_back(kName.match(QString::fromStdString(folded(cell))).lastCapturedIndex() - 1);
  const std::vector<size_t> all{0, 1, 2, 3};
  const bool named = places.size() > 1 && places.size() <= all.size() &&
                     std::is_permutation(places.begin(), places.end(), all.begin());
  return named ? places : std::vector<size_t>();
}

std::vector<float> anchors_in_table(const Bytes& bytes) {
  const Sheet sheet = parse_sheet(bytes, std::nullopt);
  std::vector<float> anchors;
  std::vector<size_t> places;
  for (const Sheet::Row& line : sheet.rows) {
    std::vector<std::string> cells = sheet.cells(line);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (anchors.empty() && std::ranges::none_of(cells, is_number)) {
      if (places.empty()) places = anchor_columns(cells);
      continue;
    }
    naming_file(fmt::format("line {}", line.line), [&] {
      require(places.empty() || places.size() == cells.size(), "it has other columns than the header");
      std::vector<float> row(cells.size());
      for (size_t column = 0; column < cells.size(); ++column) {
        const std::string& cell = cells[column];
        const std::optional<float> number = parse_number(cell, cell.find(',') == std::string::npos ? '.' : ',');
        require(number.has_value(), "{} is no number", in_quotes(cell));
        row[places.empty() ? column : places[column]] = number.value_or(0);
      }
      add_anchor(std::move(row), anchors);
    });
  }
  return anchors;
}

}  // namespace

std::vector<float> read_anchor_file(const Path& file) {
  const Bytes bytes = read_file(file, kMaxLabelsBytes);
  return naming_file(file, [&] {
    if (extension_of(file) != ".npy") return anchors_in_table(bytes);
    const Array array = parse_npy(bytes);
    require(array.shape.size() == 2 && !array.holds_text(), "it has no row of numbers for each anchor");
    const std::shared_ptr<const Samples> rows = array_samples(array, {array.shape.back()});
    std::vector<float> anchors;
    for (size_t row = 0; row < rows->size(); ++row) add_anchor(rows->at(row), anchors);
    return anchors;
  });
}

}  // namespace hone
