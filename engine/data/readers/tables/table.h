#pragma once

#include <optional>

#include "engine/data/readers/tables/sheet.h"
#include "engine/format/file.h"

namespace hone {

using Columns = std::vector<size_t>;

/// A sheet of nothing but data: its title, header and totals are taken out of the rows.
struct Table : Sheet {
  std::vector<std::string> names;  ///< Of the columns. Without a header: "1", "2" and so on.
  bool has_header = false;

  /// As `line 12, column 3 ("mass")`.
  std::string place(const Row& row, size_t column) const;
};

/// For a table of measurements: leaves out last lines that are one text and no separator, with a note.
void drop_closing_remarks(Table& table);

/// Reads a table. A row that holds the `expected` column names is the header; without one, the first full row is,
/// if it has text above numbers. Errors do not name the file.
Table parse_table(const Bytes& file, const std::vector<std::string>& expected, std::optional<DecimalMark> decimal,
                  bool wide = false);
/// Makes the first row the header, for a caller that can tell a header above text.
void take_header(Table& table);

/// Ignores letter case and spacing. Throws, and lists the names, unless exactly one column has each name.
Columns find_columns(const Table& table, const std::vector<std::string>& names);
/// Names that were parted at commas, with those joined again that are one column's.
std::vector<std::string> rejoin_names(const Table& table, const std::vector<std::string>& pieces);
/// Whether most of the cells that are filled in are numbers. The others are then mistakes.
bool is_numeric(const Table& table, size_t column);

/// The decimal mark of these columns: `given`, or what the numbers show. Throws if that is in doubt and matters.
char find_decimal(const Table& table, const Columns& columns, std::optional<DecimalMark> given);
/// Nothing for a missing value, and 1 or 0 for a truth value. Throws for any other cell that is no number.
std::optional<float> number_at(const Table& table, const Sheet::Row& row, size_t column, char decimal);

}  // namespace hone
