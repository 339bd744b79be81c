#include "engine/data/readers/tables/cells.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>

namespace hone {
namespace {

size_t leading_digits(std::string_view text) { return std::min(text.size(), text.find_first_not_of("0123456789")); }

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Moves the digits before the decimal mark to `plain`, without the marks between groups of three.
void take_whole_part(std::string_view& text, char decimal, std::string& plain) {
  const size_t first = leading_digits(text);
  const bool may_group = first >= 1 && first <= 3 && text.front() != '0';
  plain += text.substr(0, first);
  text.remove_prefix(first);
  if (!may_group || text.size() < 4) return;
  for (const std::string_view mark :
       {decimal == '.' ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F", "\u2009"}) {
    if (!text.starts_with(mark)) continue;
    while (text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3) {
      plain += text.substr(mark.size(), 3);
      text.remove_prefix(mark.size() + 3);
    }
    return;
  }
}

bool is_among(std::string_view cell, std::initializer_list<std::string_view> words) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return std::ranges::equal(cell, word, {}, lower); });
}

}  // namespace

std::optional<float> parse_number(std::string_view cell, char decimal) {
  const bool negative = !take(cell, "+") && (take(cell, "-") || take(cell, "\u2212"));
  if (leading_digits(cell) == 0 && !cell.starts_with(decimal)) return std::nullopt;
  std::string plain;
  take_whole_part(cell, decimal, plain);
  if (take(cell, {&decimal, 1})) plain += '.';
  if (cell.find('.') != cell.npos) return std::nullopt;
  plain += cell;

  double value = 0;
  const char* end = plain.data() + plain.size();
  const std::from_chars_result result = std::from_chars(plain.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || value > std::numeric_limits<float>::max())
    return std::nullopt;
  return static_cast<float>(negative ? -value : value);
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

std::optional<float> truth_value(std::string_view cell) {
  if (is_among(cell, {"true", "yes"})) return 1;
  return is_among(cell, {"false", "no"}) ? std::optional(0.0F) : std::nullopt;
}

bool is_missing_name(std::string_view cell) {
  return is_among(cell, {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"});
}

bool is_missing_number(std::string_view cell) {
  return is_missing_name(cell) || is_among(cell, {"none", "-", "--", "\u2013", "\u2014", "."});
}

}  // namespace hone
