#pragma once

#include <string>

#include "engine/model/bytes.h"

namespace hone {

struct WorkbookSheet {
  std::string csv;   ///< With a line for each row, also an empty one, and the last values of any formulas.
  std::string note;  ///< Which sheet that is, if there are several.
};

/// The visible sheet of an Excel .xlsx file that holds the most.
WorkbookSheet read_workbook(const Bytes& file);

}  // namespace hone
