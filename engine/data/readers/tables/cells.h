// What the text in a table's cell means.
#pragma once

#include <optional>
#include <string_view>

namespace hone {

/// A finite number with the given decimal mark, '.' or ','. Thousands may be grouped, as in "1,234.5" or "1 234,5".
std::optional<float> parse_number(std::string_view cell, char decimal);
/// Whether it is a number with either mark.
bool is_number(std::string_view cell);

/// 1 for "True" or "yes", and 0 for "False" or "no".
std::optional<float> truth_value(std::string_view cell);

/// Empty, or "NA" and its like.
bool is_missing_name(std::string_view cell);
/// The same, and also "None" and a dash, which could name a class.
bool is_missing_number(std::string_view cell);

}  // namespace hone
