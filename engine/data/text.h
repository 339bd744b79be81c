#pragma once

#include <string>
#include <vector>

#include "engine/format/file.h"

namespace hone {

/// Throws if a name holds bytes that decode_text() could not read, since two such names may have become one.
void require_decoded(std::string_view name);

/// Without the white space around it, no-break spaces included.
std::string_view trimmed(std::string_view text);
/// What is left of a name when letter case, spacing and the way that accents are encoded do not count.
std::string folded(std::string_view text);
/// Orders names as people do: "2" before "10", and "apple" before "Pear".
bool natural_less(std::string_view left, std::string_view right);

/// For messages: in quotes, shortened, and without control characters.
std::string in_quotes(std::string_view text);
/// For messages: the first dozen names, each in quotes.
std::string list_of(const std::vector<std::string>& names);
/// As "1 row" or "3 rows".
std::string count_of(size_t count, std::string_view noun);

}  // namespace hone
