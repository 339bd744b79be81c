// Which columns of a table are the model's inputs. A column of text becomes one input for each of its values, named
// as "island=Dream", which is 1 in the rows with that value and 0 in the others.
#pragma once

#include "engine/data/readers/reader.h"
#include "engine/data/readers/tables/table.h"

namespace hone {

struct FeatureColumn {
  size_t column = 0;
  std::optional<std::string> value;  ///< Folded. None for a column of numbers.
};

/// Whether it numbers the rows, or holds their times in seconds or milliseconds since 1970.
bool tells_rows_apart(const Table& table, size_t column);

/// Throws if the table lacks one.
std::vector<FeatureColumn> find_features(const Table& table, const std::vector<std::string>& names);

/// Sets the dataset's feature names: the `given` ones, or else those that the model was trained with, or else the
/// columns of numbers that are not `taken`. Returns clauses on the first few columns that hold text instead.
std::vector<std::string> choose_features(const Table& table, const Columns& taken,
                                         const std::vector<std::string>& given, const DataRequest& request,
                                         Dataset& dataset);

}  // namespace hone
