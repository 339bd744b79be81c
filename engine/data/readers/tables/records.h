#pragma once

#include "engine/data/readers/reader.h"

namespace hone {

/// The complete rows of one or more tables, in the chosen columns.
struct Records {
  struct Origin {
    int file = 0;
    int line = 0;
    int group = 0;          ///< By the group column, or else by file.
    bool continues = true;  ///< Whether it directly follows the row before, in the same recording.
  };
  std::vector<Origin> origins;
  std::vector<float> features;            ///< Row by row.
  std::vector<float> targets;             ///< Row by row, if they are numbers.
  std::vector<std::string> labels;        ///< For each row, if its target is a class name.
  std::vector<std::string> text_columns;  ///< The first few that are no features for want of numbers, as clauses.
};

/// Reads the rows, and fills in the dataset's column names, skipped rows and notes. The first file decides which
/// columns are features, if the settings do not. A lone file's name is empty.
Records read_records(const std::vector<Listed>& files, Reading& reading, Dataset& dataset);

/// The names in a list such as "a, b".
std::vector<std::string> column_list(std::string_view names);

}  // namespace hone
