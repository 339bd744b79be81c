#include "engine/data/readers/tables/file_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/data/csv_writer.h"
#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/records.h"
#include "engine/data/readers/tables/table.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/text.h"

namespace hone {
namespace {

bool names_file(std::string_view cell, FileKind kind) { return !is_number(cell) && kind(cell); }

std::optional<size_t> find_paths(const Table& table, FileKind kind) {
  constexpr size_t kRows = 20;
  const auto rows = std::span(table.rows).first(std::min(kRows, table.rows.size()));
  for (size_t column = 0; column < table.names.size(); ++column) {
    const auto listed = [&](const Sheet::Row& row) { return names_file(table.cell(row, column), kind); };
    if (2 * std::ranges::count_if(rows, listed) >= std::ssize(rows)) return column;
  }
  return std::nullopt;
}

Columns find_target_columns(const Table& table, size_t paths, std::optional<size_t> groups,
                            const DataRequest& request) {
  static const std::set<std::string> kUsual{"label", "labels", "class", "category", "target"};
  if (!request.targets.empty()) return find_columns(table, rejoin_names(table, column_list(request.targets)));
  Columns others;
  Columns usual;
  for (size_t column = 0; column < table.names.size(); ++column) {
    const auto filled = [&](const Sheet::Row& row) { return !table.cell(row, column).empty(); };
    if (column == paths || column == groups || table.names[column].empty() ||
        std::ranges::none_of(table.rows, filled))
      continue;
    others.push_back(column);
    if (kUsual.contains(folded(table.names[column]))) usual.push_back(column);
  }
  if (others.size() <= 1 || usual.size() == 1) return others.size() <= 1 ? others : usual;
  require(std::ssize(others) == elements(request.output()) &&
              std::ranges::all_of(others, [&](size_t column) { return is_numeric(table, column); }),
          "its columns are {}. Name the one with the labels in {}", list_of(table.names), keys::targets);
  return others;
}

/// Several columns are numbers, one for each output. So is a single one with fractions, for a single output.
bool are_quantities(const Table& table, const Columns& columns, const DataRequest& request) {
  if (columns.size() != 1) return columns.size() > 1;
  return elements(request.output()) == 1 && is_numeric(table, columns[0]) &&
         std::ranges::any_of(table.rows, [&](const Sheet::Row& row) {
           return table.cell(row, columns[0]).find_first_of(".,") != std::string_view::npos;
         });
}

Table parse_list(const Reading& reading) {
  const DataRequest& request = reading.request;
  const Bytes file = read_file(request.path, kMaxTableBytes);
  return naming_file(request.path, [&] {
    return parse_table(file, column_list(request.targets), request.settings[keys::decimal], true);
  });
}

std::optional<size_t> find_speaker_column(const Table& table, Decisions& decisions) {
  static const std::set<std::string> kUsual{"speaker", "speaker_id", "client_id", "recording", "src_file", "group"};
  if (const std::optional<std::string> given = decisions.obey(keys::group))
    return find_columns(table, {*given}).front();
  const auto found =
      std::ranges::find_if(table.names, [](const std::string& name) { return kUsual.contains(folded(name)); });
  return found == table.names.end() ? std::nullopt : std::optional<size_t>(found - table.names.begin());
}

std::vector<Listed> listed_files(Table table, Reading& reading, FileKind kind, bool speakers, Dataset& dataset) {
  const DataRequest& request = reading.request;
  const std::optional<size_t> paths = find_paths(table, kind);
  const auto lists_file = [&](const Sheet::Row& row) { return names_file(table.cell(row, *paths), kind); };
  if (!table.has_header && !lists_file(table.rows.front())) {
    // The header is the last row before the first file.
    table.rows.erase(table.rows.begin(), std::ranges::find_if(table.rows, lists_file) - 1);
    take_header(table);
  }
  const std::optional<size_t> groups = speakers ? find_speaker_column(table, reading.decisions) : std::nullopt;
  const Columns targets = find_target_columns(table, *paths, groups, request);
  const Columns quantities = are_quantities(table, targets, request) && !speakers ? targets : Columns();
  require(targets.size() <= 1 || !speakers, "a list of sounds has one column of labels. Name it in {}",
          keys::targets);
  const bool labels = targets.size() == 1 && quantities.empty();
  const char decimal = find_decimal(table, quantities, request.settings[keys::decimal]);
  for (const size_t column : quantities) dataset.target_names.push_back(table.names[column]);

  std::vector<Listed> files;
  std::vector<std::string> classes;
  std::map<std::string, int> uses;
  const bool timed = std::ranges::any_of(table.names, [](const std::string& column) {
    return folded(column).starts_with("start") || folded(column) == "onset" || folded(column) == "offset";
  });
  for (const Sheet::Row& row : table.rows) {
    std::string name(without_guard(table.cell(row, *paths)));
    std::ranges::replace(name, '\\', '/');
    const std::string label(labels ? without_guard(table.cell(row, targets[0])) : "");
    std::vector<float> values;
    for (const size_t column : quantities) {
      if (const std::optional<float> value = number_at(table, row, column, decimal)) values.push_back(*value);
    }
    if (name.empty() || values.size() < quantities.size() ||
        (labels && is_missing_name(label) && !request.known_classes.contains(folded(label)))) {
      dataset.skipped.push_back(
          {fmt::format("line {}", row.line), name.empty() ? "it has no path" : "it has no label"});
      continue;
    }
    require(!speakers || !timed || uses[name] == 0,
            "line {} lists another stretch of {}, but a list gives only whole files. Put Audacity's labels beside "
            "the recording",
            row.line, in_quotes(name));
    const Path path = request.path.parent_path() / name;
    files.push_back({path, uses[name]++ ? fmt::format("{} (line {})", name, row.line) : name});
    files.back().values = std::move(values);
    if (groups) files.back().group = table.cell(row, *groups).empty() ? name : folded(table.cell(row, *groups));
    classes.push_back(label);
  }
  unify_spellings(classes, dataset.notes);
  for (size_t index = 0; index < files.size(); ++index) files[index].label = classes[index];
  dataset.notes.insert(dataset.notes.end(), table.notes.begin(), table.notes.end());
  return files;
}

}  // namespace

bool lists_files(const Reading& reading, FileKind kind) {
  return !reading.request.settings.has(keys::features) && reading.files.empty() && is_text(reading.request.path) &&
         find_paths(parse_list(reading), kind);
}

std::vector<Listed> read_file_list(Reading& reading, FileKind kind, Dataset& dataset, bool speakers) {
  reading.decisions.mark_obeyed(keys::decimal);
  const Table table = parse_list(reading);
  return naming_file(reading.request.path, [&] { return listed_files(table, reading, kind, speakers, dataset); });
}

}  // namespace hone
