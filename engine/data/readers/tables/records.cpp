#include "engine/data/readers/tables/records.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/feature_columns.h"
#include "engine/data/readers/tables/table.h"
#include "engine/data/text.h"

namespace hone {
namespace {

std::vector<std::string> names_of(const Table& table, const Columns& columns) {
  std::vector<std::string> names;
  for (const size_t column : columns) names.push_back(table.names[column]);
  return names;
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class RecordReader {
 public:
  RecordReader(Reading& reading, Dataset& dataset)
      : request_(reading.request),
        dataset_(dataset),
        given_features_(reading.decisions.obey(keys::features).value_or(keys::Words())),
        decimal_(reading.decisions.obey(keys::decimal)) {
    if (const auto group = reading.decisions.obey(keys::group)) group_name_ = {*group};
    dataset_.target_names = column_list(request_.targets);
  }

  void add(const Listed& file, int number, const Bytes& content) {
    Table table = parse_table(
        content,
        joined(joined(dataset_.target_names, group_name_), number == 0 ? given_features_ : dataset_.feature_names),
        decimal_, true);
    drop_closing_remarks(table);
    if (number == 0) choose_columns(table);
    for (const std::string& note : table.notes)
      dataset_.notes.push_back(file.name.empty() ? note : file.name + ": " + note);
    add_rows(table, file, number);
  }

  Records records;

 private:
  void choose_columns(const Table& table) {
    const Columns targets = find_columns(table, rejoin_names(table, dataset_.target_names));
    dataset_.target_names = names_of(table, targets);
    records.text_columns = choose_features(table, joined(targets, find_columns(table, group_name_)),
                                           given_features_, request_, dataset_);
    const std::set<size_t> taken(targets.begin(), targets.end());
    for (const FeatureColumn& feature : find_features(table, dataset_.feature_names)) {
      if (taken.contains(feature.column))
        fail("{} is both a feature and a target. Take it out of {}", in_quotes(table.names[feature.column]),
             keys::features);
    }
    text_target_ = targets.size() == 1 && holds_class_names(table, targets.front());
  }

  /// Whole numbers are names too, if some are below 0 or words stand among them, and the model has classes.
  bool holds_class_names(const Table& table, size_t column) const {
    if (!is_numeric(table, column)) return true;
    bool named = false;
    for (const Sheet::Row& row : table.rows) {
      const std::string_view cell = table.cell(row, column);
      const std::optional<float> number = parse_number(cell, '.');
      if (number ? *number != std::floor(*number) : is_number(cell)) return false;
      named |= number ? *number < 0 : !is_missing_number(cell) || is_known_class(cell);
    }
    return named && elements(request_.output()) > 1;
  }

  bool is_known_class(std::string_view cell) const { return request_.known_classes.contains(folded(cell)); }

  /// The features, and then any targets that are numbers. Returns the first column without a value, if there is
  /// one.
  std::optional<size_t> read_values(const Table& table, const Sheet::Row& row,
                                    const std::vector<FeatureColumn>& columns, char decimal,
                                    std::vector<float>& values) {
    std::optional<size_t> missing;
    std::map<size_t, bool> matched;
    values.clear();
    for (const auto& [column, category] : columns) {
      const std::string_view cell = table.cell(row, column);
      std::optional<float> value = category ? std::nullopt : number_at(table, row, column, decimal);
      if (category && !is_missing_name(cell)) matched[column] |= (value = folded(cell) == *category) == 1;
      if (value) values.push_back(*value);
      if (!value && !missing) missing = column;
    }
    for (const auto& [column, found] : matched) {
      if (!found && unknown_columns_.insert(column).second)
        dataset_.warnings.push_back(
            fmt::format("{} is {}, which has no input. Such a value makes all inputs of its column 0.",
                        table.place(row, column), in_quotes(table.cell(row, column))));
    }
    return missing;
  }

  void add_rows(const Table& table, const Listed& file, int number) {
    std::vector<FeatureColumn> columns = find_features(table, dataset_.feature_names);
    const auto features = std::ssize(columns);
    const Columns targets = find_columns(table, dataset_.target_names);
    const Columns group = find_columns(table, group_name_);
    for (const size_t column : text_target_ ? Columns() : targets) columns.push_back({column});
    Columns numeric;
    for (const FeatureColumn& one : columns) {
      if (!one.value) numeric.push_back(one.column);
    }
    const Columns textual = text_target_ ? joined(targets, group) : group;
    const char decimal = find_decimal(table, numeric, decimal_);

    bool unbroken = false;
    std::vector<float> values;
    for (const Sheet::Row& row : table.rows) {
      std::optional<size_t> missing = read_values(table, row, columns, decimal, values);
      for (const size_t column : textual) {
        if (!missing && is_missing_name(table.cell(row, column)) && !is_known_class(table.cell(row, column)))
          missing = column;
      }
      if (missing) {
        dataset_.skipped.push_back({fmt::format("{}{}line {}", file.name, file.name.empty() ? "" : " ", row.line),
                                    "it has no value for " + in_quotes(table.names[*missing])});
        unbroken = false;
        continue;
      }
      const auto first_target = values.begin() + features;
      records.features.insert(records.features.end(), values.begin(), first_target);
      records.targets.insert(records.targets.end(), first_target, values.end());
      if (text_target_) records.labels.emplace_back(table.cell(row, targets.front()));
      if (targets.empty() && !file.label.empty()) records.labels.push_back(file.label);
      const int recording = group.empty() ? number : group_number(table.cell(row, group.front()));
      records.origins.push_back(
          {number, row.line, recording, unbroken && records.origins.back().group == recording});
      unbroken = true;
    }
  }

  int group_number(std::string_view name) {
    return groups_.try_emplace(folded(name), groups_.size()).first->second;
  }

  const DataRequest& request_;
  Dataset& dataset_;
  std::vector<std::string> given_features_;
  std::optional<DecimalMark> decimal_;
  std::vector<std::string> group_name_;  ///< One, or none.
  std::map<std::string, int> groups_;
  std::set<size_t> unknown_columns_;  ///< Those with a text that is none of the features.
  bool text_target_ = false;
};

}  // namespace

Records read_records(const std::vector<Listed>& files, Reading& reading, Dataset& dataset) {
  const DataRequest& request = reading.request;
  RecordReader reader(reading, dataset);
  const size_t skipped_files = dataset.skipped.size();
  for (size_t index = 0; index < files.size(); ++index) {
    const Bytes content = read_file(files[index].path, kMaxTableBytes);
    naming_file(files[index].path, [&] { reader.add(files[index], static_cast<int>(index), content); });
    if (reading.progress) reading.progress("Reading tables", index + 1, files.size());
  }
  const size_t dropped = dataset.skipped.size() - skipped_files;
  if (reader.records.origins.empty()) {
    fail("{}: every row has a missing value, as in {}: {}. Choose other columns", request.path.string(),
         dataset.skipped.back().name, dataset.skipped.back().reason);
  }
  if (dropped > 0)
    dataset.notes.push_back(fmt::format("Left out {} with missing values.", count_of(dropped, "row")));
  if (!dataset.target_names.empty())
    naming_file(request.path, [&] { unify_spellings(reader.records.labels, dataset.notes); });
  return std::move(reader.records);
}

std::vector<std::string> column_list(std::string_view names) {
  std::vector<std::string> list;
  std::istringstream parts{std::string(names)};
  for (std::string part; std::getline(parts, part, ',');) list.emplace_back(trimmed(part));
  return list;
}

}  // namespace hone
