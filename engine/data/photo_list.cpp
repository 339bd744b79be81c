#include "engine/data/photo_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/data/cells.h"
#include "engine/data/limits.h"
#include "engine/data/photo.h"
#include "engine/data/reading.h"
#include "engine/data/table.h"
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
  require(others.size() == 1 || usual.size() == 1, "its columns are {}. Name the one with the labels in --targets",
          list_of(table.names));
  return others.size() == 1 ? others.front() : usual.front();
}

}  // namespace

std::optional<std::vector<Listed>> read_photo_list(const DataRequest& request, Dataset& dataset) {
  const Bytes file = read_file(request.path, kMaxTableBytes);
  return naming_file(request.path, [&]() -> std::optional<std::vector<Listed>> {
    Table table = parse_table(
        file, request.targets.empty() ? std::vector<std::string>() : std::vector{request.targets}, request.decimal);
    const std::optional<size_t> paths = find_paths(table);
    if (!paths) return std::nullopt;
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
  });
}

}  // namespace hone
