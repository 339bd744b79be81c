// Reads a table that lists photos. Paths count from the table's folder. The labels are in the column that the
// targets name, or else in the only other column or the one called "label" or "class".
#include <algorithm>
#include <map>
#include <set>

#include "engine/data/limits.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/photos/photo_dataset.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/table.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/text.h"

namespace hone {
namespace {

bool names_photo(std::string_view cell) { return !is_number(cell) && is_photo(cell); }

std::optional<size_t> find_paths(const Table& table) {
  constexpr size_t kRows = 20;
  const auto rows = std::span(table.rows).first(std::min(kRows, table.rows.size()));
  for (size_t column = 0; column < table.names.size(); ++column) {
    const auto listed = [&](const Sheet::Row& row) { return names_photo(table.cell(row, column)); };
    if (2 * std::ranges::count_if(rows, listed) >= std::ssize(rows)) return column;
  }
  return std::nullopt;
}

std::optional<size_t> find_labels(const Table& table, size_t paths, const std::string& given) {
  static const std::set<std::string> kUsual{"label", "labels", "class", "category", "target"};
  if (!given.empty()) return find_columns(table, {given}).front();
  Columns others;
  Columns usual;
  for (size_t column = 0; column < table.names.size(); ++column) {
    const auto filled = [&](const Sheet::Row& row) { return !table.cell(row, column).empty(); };
    if (column == paths || table.names[column].empty() || std::ranges::none_of(table.rows, filled)) continue;
    others.push_back(column);
    if (kUsual.contains(folded(table.names[column]))) usual.push_back(column);
  }
  if (others.empty()) return std::nullopt;
  require(others.size() == 1 || usual.size() == 1, "its columns are {}. Name the one with the labels in {}",
          list_of(table.names), keys::targets);
  return others.size() == 1 ? others.front() : usual.front();
}

Table parse_list(const Reading& reading) {
  const DataRequest& request = reading.request;
  const Bytes file = read_file(request.path, kMaxTableBytes);
  return naming_file(request.path, [&] {
    return parse_table(file, request.targets.empty() ? std::vector<std::string>() : std::vector{request.targets},
                       request.settings[keys::decimal]);
  });
}

bool lists_photos(const Reading& reading) {
  const DataRequest& request = reading.request;
  // A model of rows has no use for a column of file names, and is spared a second reading.
  const bool pictures = !request.settings.has(keys::features) && sample_shape(request.input()).size() > 1;
  return pictures && reading.files.empty() && is_text(request.path) && find_paths(parse_list(reading));
}

/// Rows that lack a path or a label are added to the dataset's skipped.
std::vector<Listed> listed_photos(Table table, const DataRequest& request, Dataset& dataset) {
  const std::optional<size_t> paths = find_paths(table);
  const auto lists_photo = [&](const Sheet::Row& row) { return names_photo(table.cell(row, *paths)); };
  if (!table.has_header && !lists_photo(table.rows.front())) {
    // The header is the last row before the first photo.
    table.rows.erase(table.rows.begin(), std::ranges::find_if(table.rows, lists_photo) - 1);
    take_header(table);
  }
  const std::optional<size_t> labels = find_labels(table, *paths, request.targets);

  std::vector<Listed> photos;
  std::vector<std::string> classes;
  std::map<std::string, int> uses;
  for (const Sheet::Row& row : table.rows) {
    std::string name(table.cell(row, *paths));
    std::ranges::replace(name, '\\', '/');
    const std::string label(labels ? table.cell(row, *labels) : "");
    if (name.empty() || (labels && is_missing_name(label))) {
      dataset.skipped.push_back(
          {fmt::format("line {}", row.line), name.empty() ? "it has no path" : "it has no label"});
      continue;
    }
    const Path path = request.path.parent_path() / name;
    photos.push_back({path, uses[name]++ ? fmt::format("{} (line {})", name, row.line) : name});
    classes.push_back(label);
  }
  unify_spellings(classes, dataset.notes);
  for (size_t index = 0; index < photos.size(); ++index) photos[index].label = classes[index];
  dataset.notes.insert(dataset.notes.end(), table.notes.begin(), table.notes.end());
  return photos;
}

Dataset read_photo_list(Reading& reading) {
  reading.decisions.mark_obeyed(keys::decimal);
  const Table table = parse_list(reading);
  Dataset dataset;
  const std::vector<Listed> photos =
      naming_file(reading.request.path, [&] { return listed_photos(table, reading.request, dataset); });
  return open_photos(photos, reading, std::move(dataset));
}

}  // namespace

Reader photo_list_reader() { return {"photo list", lists_photos, read_photo_list}; }

}  // namespace hone
