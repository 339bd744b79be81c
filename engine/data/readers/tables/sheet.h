#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/bytes.h"
#include "engine/settings/choices.h"

namespace hone {

/// The cells of a CSV or TSV file, which may be gzipped, or of a workbook, trimmed and in UTF-8, without its blank
/// rows.
struct Sheet {
  struct Row {
    int line = 0;  ///< Where it starts in the file, from 1.
    uint32_t first_cell = 0;
    uint32_t width = 0;
  };
  char separator = ',';
  std::vector<Row> rows;
  std::vector<std::string> notes;
  std::string text;                 ///< Every cell, back to back.
  std::vector<uint32_t> bounds{0};  ///< Where each cell starts in `text`, and where the last ends.

  /// Empty past the end of the row.
  std::string_view cell(const Row& row, size_t column) const {
    if (column >= row.width) return {};
    const size_t index = row.first_cell + column;
    return std::string_view(text).substr(bounds[index], bounds[index + 1] - bounds[index]);
  }
  std::vector<std::string> cells(const Row& row) const;
};

/// Finds the separator: a tab, semicolon, bar or comma, or a space between numbers. `decimal` is the mark that the
/// user gave, which tells one column of "1,5" from two. With `wide`, for a caller that has no use for one column of
/// names, a space may also part numbers from words, or a file's name from its label.
Sheet parse_sheet(const Bytes& file, std::optional<DecimalMark> decimal, bool wide = false);

}  // namespace hone
