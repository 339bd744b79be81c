#include "engine/jobs/proposal.h"

#include <algorithm>
#include <set>

#include "engine/data/limits.h"
#include "engine/data/readers/archive.h"
#include "engine/data/readers/boxes/drawn.h"
#include "engine/data/readers/photos/photo.h"
#include "engine/data/readers/reading.h"
#include "engine/data/readers/tables/cells.h"
#include "engine/data/readers/tables/feature_columns.h"
#include "engine/data/readers/tables/records.h"
#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/sound/recording.h"
#include "engine/data/text.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

using Role = ProposedColumn::Role;

size_t count_classes(const std::vector<Listed>& files) {
  std::set<std::string> classes;
  for (const Listed& file : files) classes.insert(file.label);
  classes.erase("");
  return classes.size();
}

/// A log-mel spectrogram of a second. Words get half as many frames as longer sounds.
Blueprint sound_blueprint(const std::vector<Listed>& files, Settings& settings) {
  constexpr int kRate = 16000, kMostHeard = 9;
  std::vector<int64_t> lengths;
  for (size_t place = 0; place < files.size(); place += 1 + files.size() / kMostHeard) {
    try {
      lengths.push_back(Recording(files[place].path, kRate, std::make_shared<std::atomic<int64_t>>(0)).length());
    } catch (const Error&) {
      // Training will skip the file, and say why.
    }
  }
  std::ranges::sort(lengths);
  const bool words = lengths.empty() || 2 * lengths[lengths.size() / 2] <= 3 * int64_t{kRate};
  settings.set(keys::front_end, "log-mel");
  return {.kind = Blueprint::Kind::Convolutional, .input = {words ? 49 : 96, 32, 1}};
}

class TableSurvey {
 public:
  /// `folders` is the number of class folders that the table lies among.
  TableSurvey(const Path& file, size_t folders, Proposal& proposal)
      : proposal_(proposal),
        settings_(proposal.settings),
        folders_(folders),
        table_(parse_table(read_file(file, kMaxTableBytes), column_list(settings_.text(keys::targets)),
                           settings_[keys::decimal], true)) {}

  void propose() {
    const Columns targets = settings_.has(keys::targets) ? given(keys::targets)
                            : folders_ > 1               ? Columns()
                                                         : Columns{guess_target()};
    const Columns group =
        settings_.has(keys::group) ? find_columns(table_, {settings_.text(keys::group)}) : Columns();
    for (size_t column = 0; column < table_.names.size(); ++column) list_column(column, targets, group);
    Dataset dataset;
    const keys::Words features = names_with(Role::Feature);
    require(!features.empty(), "none of its other columns has numbers, or a few different texts. Name some with {}",
            keys::features);
    choose_features(table_, {}, features, {}, dataset);
    settings_.set(keys::features, fmt::format("{}", fmt::join(features, ",")));
    settings_.set(keys::targets, fmt::format("{}", fmt::join(names_with(Role::Target), ",")));

    const auto width = static_cast<int>(dataset.feature_names.size());
    const int window = settings_[keys::window].value_or(1);
    const size_t classes = targets.empty() ? folders_ : targets.size() == 1 ? classes_in(targets[0]) : 0;
    require(classes != 1, "{} has one value throughout, so there is nothing to learn",
            list_of(names_with(Role::Target)));
    proposal_.blueprint = {.kind = window > 1 ? Blueprint::Kind::Convolutional : Blueprint::Kind::Dense,
                           .input = window > 1 ? Shape{window, width} : Shape{width},
                           .outputs = static_cast<int>(classes > 0 ? classes : targets.size()),
                           .ending = classes > 0 ? Blueprint::Ending::Softmax : Blueprint::Ending::None};
    const std::string what = targets.empty() ? "the table's folder" : list_of(names_with(Role::Target));
    proposal_.job = fmt::format(
        "{} of {}. The job is to {} from {}{}.", count_of(table_.rows.size(), "row"),
        count_of(table_.names.size(), "column"),
        classes > 0 ? fmt::format("tell {}, which has {} classes,", what, classes) : "estimate " + what,
        count_of(features.size(), "column"), window > 1 ? fmt::format(" of {} rows in turn", window) : "");
  }

 private:
  static constexpr size_t kFewTexts = 20, kMostTexts = 1000;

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

  /// 0 for a quantity. Numbers are classes if they are few, and count from 0 or 1 without a gap.
  size_t classes_in(size_t column) const {
    const std::set<std::string> values = values_in(column, kMostTexts);
    if (!is_numeric(table_, column)) {
      require(
          values.size() <= kMostTexts && (values.size() <= kFewTexts || 2 * values.size() <= table_.rows.size()),
          "{} has too many different texts to be classes. Choose another with {}", in_quotes(table_.names[column]),
          keys::targets);
      return values.size();
    }
    std::set<float> numbers;
    for (const std::string& value : values) numbers.insert(parse_number(value, '.').value_or(-1));
    const auto whole = [](float number) { return number >= 0 && number == std::floor(number); };
    const bool counted = !numbers.empty() && numbers.size() <= kFewTexts && std::ranges::all_of(numbers, whole) &&
                         *numbers.rbegin() <= static_cast<float>(numbers.size());
    return counted ? static_cast<size_t>(*numbers.rbegin()) + 1 : 0;
  }

  size_t guess_target() const {
    static const std::set<std::string> kUsual{"label", "class", "target", "category", "outcome", "y"};
    const size_t last = table_.names.size() - 1;
    const auto few_texts = [&](size_t column) {
      return !is_numeric(table_, column) && values_in(column, kFewTexts).size() <= kFewTexts;
    };
    for (size_t column = last + 1; column-- > 0;) {
      // Beside "x" and "z", "y" is an axis.
      if (kUsual.contains(folded(table_.names[column])) && (column == last || folded(table_.names[column]) != "y"))
        return column;
    }
    return !few_texts(last) && few_texts(0) ? 0 : last;
  }

  void list_column(size_t column, const Columns& targets, const Columns& group) {
    constexpr size_t kRowsShown = 8;
    if (column == 0 && settings_.has(keys::features)) features_ = given(keys::features);
    const auto among = [&](const Columns& columns) { return std::ranges::count(columns, column) > 0; };
    const auto telling = [&] {
      const size_t values = values_in(column, kFewTexts).size();
      const std::string& name = table_.names[column];
      return !name.empty() && name != "Unnamed: 0" && values > 1 &&
             (is_numeric(table_, column) ? !tells_rows_apart(table_, column)
                                         : values <= kFewTexts && 2 * values <= table_.rows.size());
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
  size_t folders_;
  Table table_;
  Columns features_;  ///< Those that were given.
};

void propose_for_folder(const Path& folder, Proposal& proposal) {
  std::vector<Listed> all = list_folder(folder);
  const auto those = [&](bool (*kind)(const Path&)) {
    std::vector<Listed> files = all;
    std::erase_if(files, [&](const Listed& file) { return !kind(file.path); });
    return files;
  };
  const size_t photos = those(is_photo).size(), sounds = those(is_sound).size(), tables = those(is_table).size();
  require(photos + sounds + tables > 0, "{} holds no photos, no sounds and no tables", folder.string());
  if (tables > std::max(photos, sounds)) {
    const Path first = those(is_table).front().path;
    return naming_file(first, [&] { TableSurvey(first, count_classes(those(is_table)), proposal).propose(); });
  }
  const bool boxes =
      2 * std::ranges::count(all, ".xml", [](const Listed& file) { return extension_of(file.path); }) >
          std::ssize(all) / 2 ||
      has_yolo_labels(all);
  require(sounds >= photos || !boxes,
          "these photos have boxes, and Hone has no detector to start from. Open one as a .tflite file first");
  if (photos > sounds) take_split(all);
  std::vector<Listed> files = those(photos > sounds ? is_photo : is_sound);
  std::erase_if(files, [](const Listed& file) { return file.label.empty() || file.label == "_background_noise_"; });
  const size_t classes = count_classes(files);
  require(classes > 1, "to start from {}, put them in a folder for each of two classes or more",
          photos > sounds ? "photos" : "sounds");
  proposal.job = fmt::format("{} in {} classes. The job is to tell which class {}.",
                             count_of(files.size(), photos > sounds ? "photo" : "clip"), classes,
                             photos > sounds ? "a photo shows" : "a clip has");
  if (photos > sounds) return;
  proposal.blueprint = sound_blueprint(files, proposal.settings);
  proposal.blueprint->outputs = static_cast<int>(classes);
}

}  // namespace

std::vector<std::string> table_columns(const Path& path) {
  return is_table(path) ? parse_table(read_file(path, kMaxTableBytes), {}, {}, true).names : keys::Words();
}

Proposal propose_model(const Settings& settings) {
  require(settings.has(keys::data), "there is no data. Choose some with {}", keys::data);
  Path path = settings.texts(keys::data).front();
  std::error_code ignored;
  require(exists(path, ignored), "there is no file or folder {}. Check the path", path.string());
  if (extension_of(path) == ".zip") path = unpacked_folder(path);
  Proposal proposal{.settings = settings};
  if (is_directory(path)) {
    propose_for_folder(path, proposal);
  } else {
    require(is_text(path),
            "Hone proposes models for folders of photos or sounds, and for tables. For {}, open a model first",
            path.filename().string());
    naming_file(path, [&] { TableSurvey(path, 0, proposal).propose(); });
  }
  for (const Setting* setting : std::initializer_list<const Setting*>{&keys::targets, &keys::features, &keys::group,
                                                                      &keys::window, &keys::decimal})
    require(!proposal.columns.empty() || !settings.has(*setting), "{} concerns only tables. Leave it out",
            *setting);
  if (!proposal.blueprint) return proposal;
  const Model model = new_model(*proposal.blueprint);
  const int64_t weights = compile(model.graph(), {}).weights;
  proposal.model = fmt::format("A small {} network that starts from nothing, with {} weights, or {} kB in float32.",
                               proposal.blueprint->kind == Blueprint::Kind::Dense ? "dense" : "convolutional",
                               weights, (4 * weights + 999) / 1000);
  return proposal;
}

}  // namespace hone
