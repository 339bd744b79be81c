#pragma once

#include "engine/model/model.h"

namespace hone::testing {

/// The parts of an .xlsx file with a short sheet of notes, a hidden one, and one with these <row> elements. Shared
/// string 0 is "y", and 1 is "cat", in two runs of text.
std::vector<NamedBytes> workbook_parts(const std::string& rows);

}  // namespace hone::testing
