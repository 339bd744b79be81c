#include "engine/data/readers/tables/records.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/table.h"
#include "engine/data/text.h"

namespace hone {
namespace {

bool contains(const Columns& columns, size_t column) { return std::ranges::find(columns, column) != columns.end(); }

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
    dataset_.feature_names = given_features_;
    dataset_.target_names = column_list(request_.targets);
  }

  void add(const Listed& file, int number, const Bytes& content) {
    const Table table =
        parse_table(content, joined(joined(dataset_.target_names, group_name_), dataset_.feature_names), decimal_);
    if (number == 0) choose_columns(table);
    for (const std::string& note : table.notes)
      dataset_.notes.push_back(file.name.empty() ? note : file.name + ": " + note);
    add_rows(table, file, number);
  }

  Records records;

 private:
  bool takes_preferred(const Table& table, const Columns& taken) {
    if (!given_features_.empty() || !table.has_header) return false;
    const auto absent = std::ranges::find_if(request_.preferred_features, [&](const std::string& name) {
      return std::ranges::count(table.names, folded(name), folded) != 1 ||
             contains(taken, find_columns(table, {name}).front());
    });
    if (absent == request_.preferred_features.end()) return true;
    dataset_.notes.push_back(fmt::format("{} has no feature {}, which training had, so its columns go by position.",
                                         request_.path.filename().string(), in_quotes(*absent)));
    return false;
  }

  void choose_columns(const Table& table) {
    const Columns targets = find_columns(table, dataset_.target_names);
    const Columns taken = joined(targets, find_columns(table, group_name_));
    Columns features =
        find_columns(table, takes_preferred(table, taken) ? request_.preferred_features : given_features_);
    const bool named_features = !features.empty();
    for (const size_t column : features) {
      require(!contains(targets, column), "{} is both a feature and a target. Take it out of {}",
              in_quotes(table.names[column]), keys::features);
    }
    for (size_t column = 0; column < table.names.size() && !named_features; ++column) {
      // A column without a name is a data frame's row numbers.
      const bool named = !table.names[column].empty() && table.names[column] != "Unnamed: 0";
      if (!named || contains(taken, column)) continue;
      if (is_numeric(table, column)) {
        features.push_back(column);
      } else if (records.text_columns.size() < 3) {
        records.text_columns.push_back(fmt::format("{} holds {}", in_quotes(table.names[column]),
                                                   in_quotes(table.cell(table.rows.front(), column))));
      }
    }
    require(!features.empty(), "none of its columns is a feature with numbers in it. It has {}",
            list_of(table.names));
    dataset_.feature_names = names_of(table, features);
    dataset_.target_names = names_of(table, targets);
    text_target_ = targets.size() == 1 && !is_numeric(table, targets.front());
  }

  void add_rows(const Table& table, const Listed& file, int number) {
    const Columns features = find_columns(table, dataset_.feature_names);
    const Columns targets = find_columns(table, dataset_.target_names);
    const Columns group = find_columns(table, group_name_);
    const Columns numeric = text_target_ ? features : joined(features, targets);
    const Columns textual = text_target_ ? joined(targets, group) : group;
    const char decimal = find_decimal(table, numeric, decimal_);

    bool unbroken = false;
    std::vector<float> values;
    for (const Sheet::Row& row : table.rows) {
      std::optional<size_t> missing;
      values.clear();
      for (const size_t column : numeric) {
        const std::optional<float> value = number_at(table, row, column, decimal);
        if (value) values.push_back(*value);
        if (!value && !missing) missing = column;
      }
      for (const size_t column : textual) {
        if (!missing && is_missing_name(table.cell(row, column))) missing = column;
      }
      if (missing) {
        dataset_.skipped.push_back({fmt::format("{}{}line {}", file.name, file.name.empty() ? "" : " ", row.line),
                                    "it has no value for " + in_quotes(table.names[*missing])});
        unbroken = false;
        continue;
      }
      const auto first_target = values.begin() + std::ssize(features);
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
