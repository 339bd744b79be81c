#include "engine/data/csv_writer.h"

#include <csv.h>

#include "engine/data/text.h"

namespace hone {

std::string csv_cell(std::string_view text) {
  const bool formula = trimmed(text).find_first_of("=+-@\r") == 0 || text.starts_with('\t');
  std::string plain = (formula ? "'" : "") + std::string(text);
  if (plain.find_first_of(",;\t\"\r\n") == plain.npos && trimmed(plain) == plain) return plain;
  std::string cell(csv_write(nullptr, 0, plain.data(), plain.size()), '\0');
  csv_write(cell.data(), cell.size(), plain.data(), plain.size());
  return cell;
}

std::string_view without_guard(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && cell.find_first_of("=+-@") == 1 ? 1 : 0);
}

}  // namespace hone
