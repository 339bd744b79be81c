#include "engine/data/readers/tables/text_targets.h"

#include <algorithm>

#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/table.h"
#include "engine/data/text.h"

namespace hone {
namespace {

Annotation read_class_names(Table& table, size_t column, Dataset& dataset) {
  // Nothing marks a header above names, but that it is one line too many and names no other sample's class.
  const std::string_view first = table.cell(table.rows.front(), column);
  const auto uses =
      std::ranges::count_if(table.rows, [&](const auto& row) { return table.cell(row, column) == first; });
  if (!table.has_header && table.rows.size() == dataset.size() + 1 && uses == 1) {
    dataset.notes.push_back(
        fmt::format("The first line of the targets, {}, is read as a header.", in_quotes(first)));
    take_header(table);
  }
  std::vector<std::string> labels;
  for (const Sheet::Row& row : table.rows) {
    if (is_missing_name(table.cell(row, column))) fail("{} has no class. Fill it in", table.place(row, column));
    labels.emplace_back(table.cell(row, column));
  }
  unify_spellings(labels, dataset.notes);
  return annotate_classes(labels);
}

Annotation read_values(const Table& table, const Columns& columns, std::optional<DecimalMark> given) {
  const char decimal = find_decimal(table, columns, given);
  std::vector<float> values;
  for (const Sheet::Row& row : table.rows) {
    for (const size_t column : columns) {
      const std::optional<float> value = number_at(table, row, column, decimal);
      if (!value) fail("{} has no value. Fill it in", table.place(row, column));
      values.push_back(*value);
    }
  }
  return {samples_in_memory({static_cast<int>(columns.size())}, std::move(values))};
}

}  // namespace

Annotation read_text_targets(const Path& path, std::optional<DecimalMark> decimal, Dataset& dataset) {
  const Bytes file = read_file(path, kMaxTableBytes);
  return naming_file(path, [&] {
    Table table = parse_table(file, {}, decimal);
    Columns columns;
    for (size_t column = 0; column < table.names.size(); ++column) {
      const auto filled = [&](const Sheet::Row& row) { return !table.cell(row, column).empty(); };
      if (!table.names[column].empty() && std::ranges::any_of(table.rows, filled)) columns.push_back(column);
    }
    require(!columns.empty(), "it has no targets below its header");
    if (columns.size() == 1 && !is_numeric(table, columns.front()))
      return read_class_names(table, columns.front(), dataset);
    std::vector<std::string> names;
    for (const size_t column : columns) {
      require(is_numeric(table, column),
              "it has {} columns, and column {} holds text. Keep only the column of class names, or only those of "
              "numbers",
              columns.size(), column + 1);
      names.push_back(table.names[column]);
    }
    if (table.has_header && names.size() > 1)
      dataset.notes.push_back(fmt::format("The targets are {}, in this order.", list_of(names)));
    return read_values(table, columns, decimal);
  });
}

}  // namespace hone
