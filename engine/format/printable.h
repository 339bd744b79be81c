#pragma once

#include <string>
#include <string_view>

namespace hone {

/// Valid UTF-8, with a question mark for each character that could command a terminal or reorder its line.
std::string printable(std::string_view text);

}  // namespace hone
