#include "engine/data/readers/tables/feature_columns.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/text.h"

namespace hone {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kMostCategories = 1000;

std::set<std::string> folded_names(const Table& table) {
  std::set<std::string> names;
  for (const std::string& name : table.names) names.insert(folded(name));
  return names;
}

/// The name of the column that a feature is made from.
std::string column_of(const std::string& feature, const std::set<std::string>& columns) {
  for (size_t sign = feature.find('='); sign != feature.npos && !columns.contains(folded(feature));
       sign = feature.find('=', sign + 1)) {
    if (columns.contains(folded(feature.substr(0, sign)))) return feature.substr(0, sign);
  }
  return feature;
}

bool holds_truth_values(const Table& table, size_t column) {
  const auto truth = [&](const Sheet::Row& row) { return truth_value(table.cell(row, column)).has_value(); };
  return std::ranges::any_of(table.rows, truth) && std::ranges::all_of(table.rows, [&](const Sheet::Row& row) {
           return truth(row) || is_missing_number(table.cell(row, column));
         });
}

bool is_constant(const Table& table, size_t column) {
  const auto alike = [&](const Sheet::Row& row) {
    return table.cell(row, column) == table.cell(table.rows.front(), column);
  };
  return table.rows.size() > 2 && std::ranges::all_of(table.rows, alike);
}

/// The features of a column of text: those that the model was trained with, if it was.
Words categories_of(const Table& table, size_t column, const Words& trained) {
  const std::string prefix = table.names[column] + "=";
  Words names;
  std::ranges::copy_if(trained, std::back_inserter(names),
                       [&](const std::string& name) { return folded(name).starts_with(folded(prefix)); });
  if (!names.empty()) return names;
  std::set<std::string> seen;
  for (const Sheet::Row& row : table.rows) {
    const std::string_view cell = table.cell(row, column);
    if (is_missing_name(cell) || !seen.insert(folded(cell)).second) continue;
    require_decoded(cell);
    require(seen.size() <= kMostCategories,
            "the column {} has more than the limit of {} different texts. Take it out of {}",
            in_quotes(table.names[column]), kMostCategories, keys::features);
    names.push_back(prefix + QString::fromUtf8(QByteArrayView(cell)).simplified().toStdString());
  }
  std::ranges::sort(names, natural_less);
  return names;
}

Words named_features(const Table& table, const Words& given, const DataRequest& request, Dataset& dataset) {
  const Words wanted = rejoin_names(table, given);
  const std::vector<FeatureColumn> features = find_features(table, wanted);
  Words names;
  for (size_t index = 0; index < wanted.size(); ++index) {
    const size_t column = features[index].column;
    const Words own = features[index].value || is_numeric(table, column) || holds_truth_values(table, column)
                          ? Words()
                          : categories_of(table, column, request.preferred_features);
    if (own.empty()) names.push_back(features[index].value ? wanted[index] : table.names[column]);
    names.insert(names.end(), own.begin(), own.end());
    if (!own.empty())
      dataset.notes.push_back(fmt::format("{} holds text, and becomes inputs of 0 or 1: {}.",
                                          in_quotes(table.names[column]), list_of(own)));
  }
  return names;
}

/// The columns of numbers. Only where the model's width calls for it do truth values join them, or do constants,
/// row numbers and times leave.
Columns columns_that_fit(const Table& table, const Columns& free, const DataRequest& request, Dataset& dataset) {
  const auto where = [](const Columns& columns, const auto& holds) {
    Columns found;
    std::ranges::copy_if(columns, std::back_inserter(found), holds);
    return found;
  };
  const auto fits = [&](const Columns& columns) {
    const int64_t total = elements(request.input());
    const int64_t window = request.settings[keys::window].value_or(
        squeezed(request.input()).size() == 2 ? squeezed(request.input())[0] : 1);
    return std::ssize(columns) * window == total || (columns.size() == 1 && !request.settings.has(keys::window));
  };
  const Columns numbers = where(free, [&](size_t column) { return is_numeric(table, column); });
  if (fits(numbers) && numbers.size() > 1) return numbers;
  const Columns both = where(free, [&](size_t column) {
    return std::ranges::binary_search(numbers, column) || holds_truth_values(table, column);
  });
  if (fits(both)) return both;
  for (const Columns* all : {&numbers, &both}) {
    for (const bool constants : {false, true}) {
      Words left_out;
      const Columns rest = where(*all, [&](size_t column) {
        const bool idle = tells_rows_apart(table, column) || (constants && is_constant(table, column));
        if (idle) left_out.push_back(table.names[column]);
        return !idle;
      });
      if (left_out.empty() || !fits(rest) || rest.size() < 2) continue;
      dataset.notes.push_back(fmt::format("Left out as constants, row numbers or times: {}.", list_of(left_out)));
      return rest;
    }
  }
  return numbers;
}

/// Where a column that training had is absent, the others must at least be in their places.
void check_positions(const Words& found, const Words& trained, const std::string& absent) {
  std::set<std::string> known;
  for (const std::string& name : trained) {
    if (!is_number(name)) known.insert(folded(name));
  }
  for (size_t index = 0; index < found.size(); ++index) {
    if (known.contains(folded(found[index])) &&
        (index >= trained.size() || folded(trained[index]) != folded(found[index])))
      fail(
          "it has no column {}, which training had, and {} is in another place. Rename the column, or name the "
          "features in the model's order with {}",
          in_quotes(absent), in_quotes(found[index]), keys::features);
  }
}

}  // namespace

bool tells_rows_apart(const Table& table, size_t column) {
  static const QRegularExpression usual(R"((\A|[ _.-])(id|index|serial)\z)");
  const bool named = usual.match(QString::fromStdString(folded(table.names[column]))).hasMatch();
  const bool timed = folded(table.names[column]).find("time") != std::string::npos;
  std::set<std::string_view> seen;
  bool numbers = named;
  bool times = true;
  float last = 0;
  for (const Sheet::Row& row : table.rows) {
    const std::string_view cell = table.cell(row, column);
    const float value = parse_number(cell, '.').value_or(NAN);
    numbers = numbers && value == std::floor(value) && seen.insert(cell).second;
    times = times && (timed || value >= std::exchange(last, value)) &&
            ((value > 9e8F && value < 3e9F) || (value > 9e11F && value < 3e12F));
    if (!numbers && !times) return false;
  }
  return table.rows.size() > 2;
}

std::vector<FeatureColumn> find_features(const Table& table, const Words& names) {
  const std::set<std::string> known = folded_names(table);
  Words sources;
  for (const std::string& name : names) sources.push_back(column_of(name, known));
  const Columns columns = find_columns(table, sources);
  std::vector<FeatureColumn> features;
  for (size_t index = 0; index < names.size(); ++index) {
    features.push_back({columns[index]});
    if (sources[index] != names[index])
      features.back().value = folded(names[index].substr(sources[index].size() + 1));
  }
  return features;
}

Words choose_features(const Table& table, const Columns& taken, const Words& given, const DataRequest& request,
                      Dataset& dataset) {
  Words& names = dataset.feature_names;
  if (!given.empty()) {
    names = named_features(table, given, request, dataset);
    return {};
  }
  const std::set<size_t> others(taken.begin(), taken.end());
  Columns free;
  std::set<std::string> offered;
  for (size_t column = 0; column < table.names.size(); ++column) {
    // A column without a name is a data frame's row numbers.
    if (table.names[column].empty() || table.names[column] == "Unnamed: 0" || others.contains(column)) continue;
    free.push_back(column);
    offered.insert(folded(table.names[column]));
  }
  const Words& trained = table.has_header ? request.preferred_features : Words();
  const auto absent = std::ranges::find_if(
      trained, [&](const std::string& name) { return !offered.contains(folded(column_of(name, offered))); });
  if (!trained.empty() && absent == trained.end()) {
    const std::vector<FeatureColumn> features = find_features(table, trained);
    for (size_t index = 0; index < trained.size(); ++index)
      names.push_back(features[index].value ? trained[index] : table.names[features[index].column]);
    return {};
  }

  const Columns chosen = columns_that_fit(table, free, request, dataset);
  require(!chosen.empty(), "none of its columns is a feature with numbers in it. It has {}", list_of(table.names));
  for (const size_t column : chosen) {
    if (tells_rows_apart(table, column)) dataset.idle_features.push_back(static_cast<int>(names.size()));
    names.push_back(table.names[column]);
  }
  if (absent != trained.end()) {
    check_positions(names, trained, *absent);
    dataset.notes.push_back(fmt::format("{} has no feature {}, which training had, so its columns go by position.",
                                        request.path.filename().string(), in_quotes(*absent)));
  }
  Words text_columns;
  for (const size_t column : free) {
    if (text_columns.size() < 3 && !std::ranges::binary_search(chosen, column))
      text_columns.push_back(fmt::format("{} holds {}", in_quotes(table.names[column]),
                                         in_quotes(table.cell(table.rows.front(), column))));
  }
  return text_columns;
}

}  // namespace hone
