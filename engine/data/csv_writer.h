#pragma once

#include <string>
#include <string_view>

namespace hone {

/// Text as one cell of a CSV file: quoted where needed, and behind an apostrophe if a spreadsheet would run it.
std::string csv_cell(std::string_view text);
/// A cell that was read back, without that apostrophe.
std::string_view without_guard(std::string_view cell);

}  // namespace hone
