#include "engine/data/readers/tables/table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/data/limits.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/text.h"
#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

using Row = Sheet::Row;
/// How far down the header may be, and how many rows show what the columns hold.
constexpr size_t kLeadingRows = 100;

std::span<const Row> leading(const Sheet& sheet, size_t first = 0) {
  return std::span(sheet.rows).subspan(first, std::min(kLeadingRows, sheet.rows.size() - first));
}

/// Up to the last cell that is filled in.
size_t used_width(const Sheet& sheet, const Row& row) {
  size_t width = row.width;
  while (sheet.cell(row, width - 1).empty()) --width;
  return width;
}

bool mostly_numbers(const Sheet& sheet, std::span<const Row> rows, size_t column) {
  int balance = 0;
  bool any = false;
  for (const Row& row : rows) {
    if (is_missing_number(sheet.cell(row, column))) continue;
    any = true;
    balance += is_number(sheet.cell(row, column)) ? 1 : -1;
  }
  return any && balance >= 0;
}

/// A header may start with "#", as numpy.savetxt writes it.
std::string_view column_name(std::string_view cell) { return cell.starts_with("# ") ? cell.substr(2) : cell; }

/// The first row that is no title. A title is narrower than the rows below it.
size_t first_full_row(const Sheet& sheet) {
  std::vector<size_t> widths;
  for (const Row& row : leading(sheet)) widths.push_back(used_width(sheet, row));
  std::vector<size_t> sorted = widths;
  std::ranges::sort(sorted);
  const size_t usual = sorted[sorted.size() / 2];
  size_t first = 0;
  while (widths[first] < usual && !is_number(sheet.cell(sheet.rows[first], 0))) ++first;
  return first;
}

std::optional<size_t> row_with_names(const Sheet& sheet, const std::vector<std::string>& expected) {
  std::set<std::string> wanted;
  // A number may as well be a value in the first row.
  for (const std::string& name : expected) {
    if (!is_number(name)) wanted.insert(folded(name));
  }
  for (size_t index = first_full_row(sheet); index < leading(sheet).size() && !wanted.empty(); ++index) {
    for (const std::string& cell : sheet.cells(sheet.rows[index])) {
      if (wanted.contains(folded(column_name(cell)))) return index;
    }
  }
  return std::nullopt;
}

/// Text above most columns of numbers, or the 0, 1, 2... of a data frame whose columns have no names.
bool starts_with_header(const Sheet& sheet) {
  int balance = 0;
  size_t counted = 0;
  size_t numbers = 0;
  for (size_t column = 0; column < sheet.rows.front().width; ++column) {
    const std::string_view cell = sheet.cell(sheet.rows.front(), column);
    numbers += is_number(cell);
    counted += cell == std::to_string(counted);
    if (!is_missing_number(cell) && mostly_numbers(sheet, leading(sheet, 1), column))
      balance += is_number(cell) ? -1 : 1;
  }
  return balance > 0 || (counted >= 3 && counted == numbers);
}

/// Numbers that rise or fall along the first row, each far outside its column, as a spectrum's wavelengths do.
bool starts_with_scale(const Sheet& sheet) {
  std::vector<float> scale;
  for (size_t column = 0; sheet.rows.size() > 2 && column < sheet.rows.front().width; ++column) {
    const auto number = [&](const Row& row) {
      const std::string_view cell = sheet.cell(row, column);
      return parse_number(cell, '.').value_or(parse_number(cell, ',').value_or(NAN));
    };
    const float top = number(sheet.rows.front());
    if (std::isnan(top)) continue;
    float low = NAN;
    float high = NAN;
    for (const Row& row : leading(sheet, 1))
      std::tie(low, high) = std::pair(std::fmin(low, number(row)), std::fmax(high, number(row)));
    if (!(std::max(top - high, low - top) > 10 * (high - low) + std::abs(low + high))) return false;
    scale.push_back(top);
  }
  return scale.size() >= 3 && (std::ranges::adjacent_find(scale, std::greater_equal()) == scale.end() ||
                               std::ranges::adjacent_find(scale, std::less_equal()) == scale.end());
}

/// Whether the first row has no number at all, and words above two or more columns of numbers.
bool starts_with_units(const Table& table) {
  int words = 0;
  for (size_t column = 0; table.rows.size() > 1 && column < table.names.size(); ++column) {
    const std::string_view cell = table.cell(table.rows.front(), column);
    if (is_number(cell)) return false;
    words += !is_missing_number(cell) && !truth_value(cell) && mostly_numbers(table, leading(table, 1), column);
  }
  return words >= 2;
}

/// The column of a row's first text.
size_t first_text(const Table& table, const Row& row) {
  size_t column = 0;
  while (column < row.width && (table.cell(row, column).empty() || is_number(table.cell(row, column)))) ++column;
  return column;
}

/// How many of the last rows are totals, averages and the like. A lone "Max" may well be a name.
size_t summary_rows(const Table& table) {
  static const std::set<std::string> kSure{"total",   "totals",   "subtotal", "grand total", "sum",
                                           "average", "averages", "avg",      "mean",        "median"};
  static const std::set<std::string> kLikely{"min", "max", "minimum", "maximum", "count",
                                             "sd",  "std", "stdev",   "std dev"};
  size_t count = 0;
  bool sure = false;
  for (; count + 1 < table.rows.size() && count < kSure.size() + kLikely.size(); ++count) {
    const Row& row = table.rows[table.rows.size() - 1 - count];
    const size_t column = first_text(table, row);
    const auto word_in = [&](const Row& any) {
      const std::string_view cell = table.cell(any, column);
      return folded(cell.substr(0, cell.size() - cell.ends_with(':')));
    };
    const std::string word = word_in(row);
    const auto alike = [&](const Row& other) { return word_in(other) == word; };
    if (!(kSure.contains(word) || kLikely.contains(word)) || std::ranges::count_if(table.rows, alike) > 1) break;
    sure |= kSure.contains(word);
  }
  return sure || count > 1 ? count : 0;
}

}  // namespace

std::string Table::place(const Row& row, size_t column) const {
  const std::string name = has_header ? " (" + in_quotes(names[column]) + ")" : "";
  return fmt::format("line {}, column {}{}", row.line, column + 1, name);
}

void take_header(Table& table) {
  const Row header = table.rows.front();
  table.has_header = true;
  for (size_t column = 0; column < table.names.size(); ++column) {
    table.names[column] = column_name(table.cell(header, column));
  }
  // Files that were joined end to end repeat their header.
  std::erase_if(table.rows, [&](const Row& row) {
    return table.cell(row, 0) == table.cell(header, 0) && table.cells(row) == table.cells(header);
  });
  require(!table.rows.empty(), "it has a header but no rows");
}

Table parse_table(const Bytes& file, const std::vector<std::string>& expected, std::optional<DecimalMark> decimal,
                  bool wide) {
  Table table{parse_sheet(file, decimal, wide)};
  const std::optional<size_t> named = row_with_names(table, expected);
  const size_t first = named ? *named : first_full_row(table);
  if (first > 0)
    table.notes.push_back(fmt::format("The table starts at line {}, below a title.", table.rows[first].line));
  table.rows.erase(table.rows.begin(), table.rows.begin() + static_cast<ptrdiff_t>(first));

  const size_t width = table.rows.front().width;
  require(table.rows.size() * width <= kMaxTableCells,
          "its {} rows of {} columns are past the limit of {} cells. Use a part of them", table.rows.size(), width,
          kMaxTableCells);
  for (size_t column = 1; column <= width; ++column) table.names.push_back(std::to_string(column));
  const int first_line = table.rows.front().line;
  if (named || starts_with_header(table)) {
    take_header(table);
  } else if (starts_with_scale(table)) {
    table.notes.push_back(
        fmt::format("Line {} is read as a header, since its numbers are unlike those below.", first_line));
    take_header(table);
  }
  if (table.has_header && starts_with_units(table)) {
    table.notes.push_back(fmt::format("Line {} is left out as the columns' units.", table.rows.front().line));
    table.rows.erase(table.rows.begin());
  }
  for (size_t left = summary_rows(table); left > 0; --left) {
    const Row& row = table.rows.back();
    table.notes.push_back(fmt::format("Line {}, {}, is left out as a summary.", row.line,
                                      in_quotes(table.cell(row, first_text(table, row)))));
    table.rows.pop_back();
  }
  for (const Row& row : table.rows) {
    require(used_width(table, row) <= width,
            "line {} has {} cells, but line {} has {}. Put quotes around a cell that holds the separator", row.line,
            used_width(table, row), first_line, width);
  }
  return table;
}

void drop_closing_remarks(Table& table) {
  for (; table.names.size() > 1 && table.rows.size() > 1; table.rows.pop_back()) {
    const Row& row = table.rows.back();
    if (row.width > 1 || is_number(table.cell(row, 0))) return;
    table.notes.push_back(
        fmt::format("Line {}, {}, is left out as a remark.", row.line, in_quotes(table.cell(row, 0))));
  }
}

Columns find_columns(const Table& table, const std::vector<std::string>& names) {
  std::multimap<std::string, size_t> known;
  for (size_t column = 0; column < table.names.size(); ++column) known.emplace(folded(table.names[column]), column);
  Columns columns;
  for (const std::string& name : names) {
    const std::string key = folded(name);
    if (!known.contains(key)) {
      if (std::ranges::any_of(name, [](unsigned char letter) { return letter > 127; }))
        std::ranges::for_each(table.names, require_decoded);
      fail("it has no column {}. Choose from {}", in_quotes(name), list_of(table.names));
    }
    require(known.count(key) == 1, "it has {} columns named {}. Rename one", known.count(key), in_quotes(name));
    columns.push_back(known.find(key)->second);
  }
  return columns;
}

std::vector<std::string> rejoin_names(const Table& table, const std::vector<std::string>& pieces) {
  const auto key = [](const std::string& name) {
    std::string text = folded(name);
    std::erase(text, ' ');
    return text;
  };
  std::map<std::string, std::string> with_commas;
  for (const std::string& name : table.names) {
    if (name.find(',') != name.npos) with_commas[key(name)] = name;
  }
  std::vector<std::string> names;
  for (size_t first = 0; first < pieces.size(); ++first) {
    names.push_back(pieces[first]);
    std::string joined = key(pieces[first]);
    for (size_t last = first + 1; last < pieces.size(); ++last) {
      const auto found = with_commas.lower_bound(joined += "," + key(pieces[last]));
      if (found == with_commas.end() || !found->first.starts_with(joined)) break;
      if (found->first == joined) std::tie(names.back(), first) = std::pair(found->second, last);
    }
  }
  return names;
}

bool is_numeric(const Table& table, size_t column) { return mostly_numbers(table, table.rows, column); }

char find_decimal(const Table& table, const Columns& columns, std::optional<DecimalMark> given) {
  if (given) return given == DecimalMark::Comma ? ',' : '.';
  int points = 0;
  int commas = 0;
  std::string doubt;
  for (const Row& row : table.rows) {
    for (const size_t column : columns) {
      const std::string_view cell = table.cell(row, column);
      if (cell.find_first_of(".,") == cell.npos) continue;
      const std::optional<float> with_point = parse_number(cell, '.');
      const std::optional<float> with_comma = parse_number(cell, ',');
      points += with_point && !with_comma;
      commas += with_comma && !with_point;
      // Between commas, "1.234" has its usual meaning.
      const bool plain = table.separator == ',' && cell.find(',') == cell.npos;
      if (with_point && with_comma && !plain && doubt.empty())
        doubt = table.place(row, column) + ": " + in_quotes(cell);
    }
  }
  require(points > 0 || commas > 0 || doubt.empty(),
          "{} could have a decimal mark or a thousands separator. Give {} or {}", doubt,
          keys::decimal.with("point"), keys::decimal.with("comma"));
  return commas > points ? ',' : '.';
}

std::optional<float> number_at(const Table& table, const Row& row, size_t column, char decimal) {
  const std::string_view cell = table.cell(row, column);
  const std::optional<float> number = parse_number(cell, decimal);
  if (number || is_missing_number(cell)) return number;
  if (truth_value(cell)) return truth_value(cell);
  const std::string mark = is_number(cell) ? fmt::format(" with the decimal mark '{}' of this table", decimal) : "";
  fail("{}: {} is not a number{}. Correct it, or leave the cell empty", table.place(row, column), in_quotes(cell),
       mark);
}

}  // namespace hone
