#include "engine/data/readers/tables/sheet.h"

#include <csv.h>

#include <QScopeGuard>
#include <algorithm>
#include <map>

#include "engine/data/limits.h"
#include "engine/data/readers/gzip.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/workbook.h"
#include "engine/data/text.h"
#include "engine/format/text_file.h"
#include "engine/model/error.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

/// What libcsv's callbacks fill in.
struct Builder {
  Sheet sheet;
  Sheet::Row row;  ///< Its line is 0 between rows.
  bool too_wide = false;
};

void add_cell(void* data, size_t size, void* state) {
  auto& [sheet, row, too_wide] = *static_cast<Builder*>(state);
  const std::string_view cell = trimmed({static_cast<const char*>(data), size});
  too_wide |= row.width == kMaxTableColumns;
  if (too_wide || (cell.empty() && sheet.separator == ' ')) return;
  sheet.text += cell;
  sheet.bounds.push_back(sheet.text.size());
  ++row.width;
}

void end_row(int, void* state) {
  auto& [sheet, row, too_wide] = *static_cast<Builder*>(state);
  if (sheet.bounds[row.first_cell] < sheet.text.size()) {
    sheet.rows.push_back(row);
  } else {
    sheet.bounds.resize(row.first_cell + 1);
  }
  row = {.first_cell = static_cast<uint32_t>(sheet.bounds.size() - 1)};
}

/// With `lines`, a glance at that many, which throws nothing.
Sheet split_cells(std::string_view text, char separator, std::optional<int> lines = {}) {
  csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  const auto release = qScopeGuard([&] { csv_free(&parser); });
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, size_t{1} << 20);
  Builder builder{{.separator = separator}};
  for (int line = 1; !text.empty() && line <= lines.value_or(line); ++line) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    if (builder.row.line == 0) builder.row.line = line;
    require(csv_parse(&parser, text.data(), length, add_cell, end_row, &builder) == length, "out of memory");
    require(lines || !builder.too_wide, "line {} is past the limit of {} columns. Save wide data as .npy", line,
            kMaxTableColumns);
    text.remove_prefix(length);
  }
  // Stray quotes inside a cell are kept as text, but one that is never closed would swallow the rest of the file.
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  require(csv_fini(&parser, add_cell, end_row, &builder) == 0 || lines,
          "line {} opens a quote that is never closed. Close or remove it", builder.row.line);
  return std::move(builder.sheet);
}

/// How many rows have the commonest width above 1, or 0 if most rows are not divided at all.
size_t agreement(const Sheet& sheet) {
  std::map<uint32_t, size_t> widths;
  for (const Sheet::Row& row : sheet.rows) ++widths[row.width];
  if (2 * widths[1] > sheet.rows.size()) return 0;
  widths[1] = 0;
  return std::ranges::max_element(widths, {}, [](const auto& width) { return width.second; })->second;
}

/// Whether undivided lines with decimal commas are one column. Throws if only a header of one name says so.
bool is_one_column(const Sheet& lines, std::optional<DecimalMark> decimal) {
  const auto number = [&](const Sheet::Row& row) { return parse_number(lines.cell(row, 0), ',').has_value(); };
  if (lines.rows.empty() || !std::all_of(lines.rows.begin() + 1, lines.rows.end(), number)) return false;
  if (decimal) return decimal == DecimalMark::Comma;
  require(lines.cell(lines.rows.front(), 0).find(',') != std::string_view::npos,
          "its commas could be decimal marks or separators. Give {} or {}", keys::decimal.with("comma"),
          keys::decimal.with("point"));
  return false;
}

char find_separator(std::string_view text, std::optional<DecimalMark> decimal, bool wide) {
  constexpr int kLines = 200;
  constexpr size_t kBytes = size_t{4} << 20;
  text = text.substr(0, kBytes);
  char best = 0;
  size_t most = 0;
  // The comma comes last and loses ties, since it is also a decimal mark.
  for (const char separator : {'\t', ';', '|', ','}) {
    const size_t rows = agreement(split_cells(text, separator, kLines));
    if (rows > most) std::tie(best, most) = std::pair(separator, rows);
  }
  if (best == ',' && is_one_column(split_cells(text, '\t', kLines), decimal)) return '\t';
  if (best) return best;
  const Sheet spaced = split_cells(text, ' ', kLines);
  if (agreement(spaced) == 0) return '\t';
  const std::vector<std::string> cells = spaced.cells(spaced.rows.back());
  const auto numbers = std::ranges::count_if(cells, is_number);
  const bool mixed = 2 * numbers >= std::ssize(cells) || cells.front().find('.') != std::string::npos;
  return numbers == std::ssize(cells) || (wide && mixed) ? ' ' : '\t';
}

}  // namespace

std::vector<std::string> Sheet::cells(const Row& row) const {
  std::vector<std::string> result;
  for (size_t column = 0; column < row.width; ++column) result.emplace_back(cell(row, column));
  return result;
}

Sheet parse_sheet(const Bytes& stored, std::optional<DecimalMark> decimal, bool wide) {
  if (stored.text().starts_with("PK\3\4")) {
    const WorkbookSheet book = read_workbook(stored);
    Sheet sheet = split_cells(book.csv, ',');
    require(!sheet.rows.empty(), "it is empty");
    if (!book.note.empty()) sheet.notes = {book.note};
    return sheet;
  }
  const Bytes file = without_gzip(stored, kMaxTableBytes);
  const auto lines = std::max(std::ranges::count(file.text(), '\n'), std::ranges::count(file.text(), '\r'));
  require(lines <= kMaxTableLines, "it has {} lines, past the limit of {}. Use a part of them", lines,
          kMaxTableLines);
  std::string text = decode_text(file);
  require(text.find('\0') == text.npos, "it is not a text file. Save it as CSV in UTF-8");
  // Excel's way to name the separator. The line stays, empty, so that the others keep their numbers.
  const bool declared = text.starts_with("sep=") && text.find('\n') == 5;
  const char separator = declared ? text[4] : find_separator(text, decimal, wide);
  if (declared) text.erase(0, 5);
  Sheet sheet = split_cells(text, separator);
  require(!sheet.rows.empty(), "it is empty");
  return sheet;
}

}  // namespace hone
