#include "engine/data/text_targets.h"

#include <algorithm>

#include "engine/data/cells.h"
#include "engine/data/limits.h"
#include "engine/data/reading.h"
#include "engine/data/table.h"
#include "engine/data/text.h"

namespace hone {
namespace {

void read_names(Table& table, size_t column, Dataset& dataset) {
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
  assign_classes(dataset, labels);
}

void read_values(const Table& table, const Columns& columns, std::optional<char> given, Dataset& dataset) {
  const char decimal = find_decimal(table, columns, given);
  std::vector<float> values;
  for (const Sheet::Row& row : table.rows) {
    for (const size_t column : columns) {
      const std::optional<float> value = number_at(table, row, column, decimal);
      if (!value) fail("{} has no value. Fill it in", table.place(row, column));
      values.push_back(*value);
    }
  }
  dataset.targets = samples_in_memory({static_cast<int>(columns.size())}, std::move(values));
}

}  // namespace

void read_text_targets(const DataRequest& request, Dataset& dataset) {
  const Bytes file = read_file(request.targets, kMaxTableBytes);
  naming_file(request.targets, [&] {
    Table table = parse_table(file, {}, request.decimal);
    Columns columns;
    for (size_t column = 0; column < table.names.size(); ++column) {
      const auto filled = [&](const Sheet::Row& row) { return !table.cell(row, column).empty(); };
      if (!table.names[column].empty() && std::ranges::any_of(table.rows, filled)) columns.push_back(column);
    }
    require(!columns.empty(), "it has no targets below its header");
    if (columns.size() == 1 && !is_numeric(table, columns.front()))
      return read_names(table, columns.front(), dataset);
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
    read_values(table, columns, request.decimal, dataset);
  });
}

}  // namespace hone
