#include "engine/jobs/table_proposal.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/feature_columns.h"
#include "engine/data/readers/tables/records.h"
#include "engine/data/text.h"

namespace hone {
namespace {

using Role = ProposedColumn::Role;

class TableSurvey {
 public:
  TableSurvey(const Path& file, size_t tables, size_t folders, Proposal& proposal)
      : proposal_(proposal),
        settings_(proposal.settings),
        tables_(tables),
        folders_(folders),
        table_(parse_table(read_file(file, kMaxTableBytes), column_list(settings_.text(keys::targets)),
                           settings_[keys::decimal], true)) {
    drop_closing_remarks(table_);
  }

  void propose() {
    const Columns targets = settings_.has(keys::targets) ? given(keys::targets)
                            : folders_ > 1               ? Columns()
                                                         : Columns{guess_target()};
    const Columns group =
        settings_.has(keys::group) ? find_columns(table_, {settings_.text(keys::group)}) : Columns();
    if (settings_.has(keys::features)) features_ = given(keys::features);
    for (size_t column = 0; column < table_.names.size(); ++column) list_column(column, targets, group);
    try {
      describe_job(targets);
    } catch (const Error& error) {
      proposal_.obstacle = error.what();
    }
  }

 private:
  static constexpr size_t kFewTexts = 20, kMostTexts = 1000;
  static constexpr const char* kTargetNames = "label|class|target|category|outcome";

  struct Classes {
    size_t count = 0;  ///< 0 for a quantity.
    size_t outputs = 0;
  };

  void describe_job(const Columns& targets) {
    require(table_.rows.size() > 2, "it has too few rows to learn from");
    Dataset dataset;
    const keys::Words features = names_with(Role::Feature);
    require(!features.empty(), "none of its other columns has numbers, or a few different texts. Name some with {}",
            keys::features);
    choose_features(table_, {}, features, {}, dataset);
    settings_.set(keys::features, fmt::format("{}", fmt::join(features, ",")));
    settings_.set(keys::targets, fmt::format("{}", fmt::join(names_with(Role::Target), ",")));

    const auto width = static_cast<int>(dataset.feature_names.size());
    const int window = settings_[keys::window].value_or(1);
    const auto [classes, outputs] = targets.empty()       ? Classes{folders_, folders_}
                                    : targets.size() == 1 ? classes_in(targets[0])
                                                          : Classes();
    require(classes != 1, "{} has one value throughout, so there is nothing to learn",
            list_of(names_with(Role::Target)));
    proposal_.blueprint = {.kind = window > 1 ? Blueprint::Kind::Convolutional : Blueprint::Kind::Dense,
                           .input = window > 1 ? Shape{window, width} : Shape{width},
                           .outputs = static_cast<int>(classes > 0 ? outputs : targets.size()),
                           .ending = classes > 0 ? Blueprint::Ending::Softmax : Blueprint::Ending::None};
    const std::string what = targets.empty() ? "the table's folder" : list_of(names_with(Role::Target));
    proposal_.job = fmt::format(
        "{} of {}. The job is to {} from {}{}.",
        tables_ > 1 ? count_of(tables_, "table") : count_of(table_.rows.size(), "row"),
        count_of(table_.names.size(), "column"),
        classes > 0 ? fmt::format("tell {}, which has {} classes,", what, classes) : "estimate " + what,
        count_of(features.size(), "column"), window > 1 ? fmt::format(" of {} rows in turn", window) : "");
  }

  Columns given(const Setting& setting) const {
    return find_columns(table_, rejoin_names(table_, column_list(settings_.text(setting))));
  }

  /// Stops once there are more than `most`.
  std::set<std::string> values_in(size_t column, size_t most) const {
    std::set<std::string> seen;
    for (size_t line = 0; line < table_.rows.size() && seen.size() <= most; ++line) {
      const std::string_view cell = table_.cell(table_.rows[line], column);
      if (!is_missing_name(cell)) seen.insert(folded(cell));
    }
    return seen;
  }

  bool is_called(size_t column, const char* pattern) const {
    return QRegularExpression(QRegularExpression::anchoredPattern(pattern))
        .match(QString::fromStdString(folded(table_.names[column])))
        .hasMatch();
  }

  /// Whether it only numbers the rows, or gives their times.
  bool is_idle(size_t column) const {
    return is_called(column, R"(|unnamed: 0|(t|time|timestamp|seconds)([ _]?[(\[]?(s|ms|us|ns|sec)[)\]]?)?)") ||
           tells_rows_apart(table_, column);
  }

  /// Whole numbers are classes if the column's name says so, or if they are few and count from 0 or 1.
  Classes classes_in(size_t column) const {
    const std::set<std::string> values = values_in(column, kMostTexts);
    if (!is_numeric(table_, column)) {
      require(
          values.size() <= kMostTexts && (values.size() <= kFewTexts || 2 * values.size() <= table_.rows.size()),
          "{} has too many different texts to be classes. Choose another with {}", in_quotes(table_.names[column]),
          keys::targets);
      return {values.size(), values.size()};
    }
    std::set<float> numbers;
    for (const std::string& value : values) numbers.insert(parse_number(value, '.').value_or(0.5F));
    if (numbers.empty() || !std::ranges::all_of(numbers, [](float number) { return number == std::floor(number); }))
      return {};
    const float lowest = *numbers.begin(), highest = *numbers.rbegin();
    const bool counted =
        numbers.size() <= kFewTexts && lowest >= -1 && highest <= static_cast<float>(numbers.size());
    if (!counted &&
        !(is_called(column, "label|class|category") && numbers.size() <= kMostTexts && highest < kMostTexts))
      return {};
    // A class number is that of its output, but negative ones are read as names.
    return {numbers.size(), lowest < 0 ? numbers.size() : static_cast<size_t>(highest) + 1};
  }

  size_t guess_target() const {
    // A separator at the end of each line, or one remark for all rows, makes a column that tells nothing.
    const auto is_constant = [&](size_t column) { return values_in(column, 1).size() <= 1; };
    size_t last = table_.names.size() - 1;
    while (last > 0 && is_constant(last) && !is_called(last, kTargetNames)) --last;
    const auto few_texts = [&](size_t column) {
      return !is_numeric(table_, column) && values_in(column, kFewTexts).size() <= kFewTexts;
    };
    for (size_t column = last + 1; column-- > 0;) {
      // Beside "x" and "z", "y" is an axis.
      if (is_called(column, kTargetNames) || (column == last && is_called(column, "y"))) return column;
    }
    size_t first = 0;
    while (first < last && (is_idle(first) || is_constant(first))) ++first;
    // Texts with a few rows each name subjects, and not classes.
    constexpr size_t kRowsOfClass = 5;
    const bool classes =
        few_texts(first) && kRowsOfClass * values_in(first, kFewTexts).size() <= table_.rows.size();
    return classes && !few_texts(last) ? first : last;
  }

  void list_column(size_t column, const Columns& targets, const Columns& group) {
    constexpr size_t kRowsShown = 8;
    const auto among = [&](const Columns& columns) { return std::ranges::count(columns, column) > 0; };
    const auto telling = [&] {
      const size_t values = values_in(column, kFewTexts).size();
      return values > 1 && !is_idle(column) &&
             (is_numeric(table_, column) || (values <= kFewTexts && 2 * values <= table_.rows.size()));
    };
    ProposedColumn& listed = proposal_.columns.emplace_back(ProposedColumn{table_.names[column]});
    if (settings_.has(keys::features) ? among(features_) : telling()) listed.role = Role::Feature;
    if (among(group)) listed.role = Role::Group;
    if (among(targets)) listed.role = Role::Target;
    for (size_t line = 0; line < std::min(kRowsShown, table_.rows.size()); ++line)
      listed.cells.emplace_back(table_.cell(table_.rows[line], column));
  }

  keys::Words names_with(Role role) const {
    keys::Words names;
    for (const ProposedColumn& column : proposal_.columns) {
      if (column.role == role) names.push_back(column.name);
    }
    return names;
  }

  Proposal& proposal_;
  Settings& settings_;
  size_t tables_;
  size_t folders_;
  Table table_;
  Columns features_;  ///< Those that were given.
};

}  // namespace

void propose_for_tables(const Path& file, size_t tables, size_t folders, Proposal& proposal) {
  naming_file(file, [&] { TableSurvey(file, tables, folders, proposal).propose(); });
}

}  // namespace hone
