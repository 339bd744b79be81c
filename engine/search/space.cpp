#include "engine/search/space.h"

#include <QRegularExpression>
#include <algorithm>

#include "engine/data/text.h"
#include "engine/export/export.h"
#include "engine/model/error.h"
#include "engine/model/random.h"

namespace hone {
namespace {

std::vector<std::string> augmentations_around(const Setup& base) {
  const std::vector<std::string>& usual = base.spec.input.augmentation;
  const Habits habits = base.problems.front()->habits(*base.train.dataset);
  std::vector<std::string> milder = usual, stronger = usual;
  std::erase_if(milder,
                [&](const std::string& name) { return std::ranges::count(habits.augmentation, name) == 0; });
  for (const auto* names : {&habits.strong_augmentation, &habits.thorough_augmentation}) {
    // What the default has dropped as harmful stays out.
    for (const std::string& name : *names) {
      if (std::ranges::count(stronger, name) + std::ranges::count(habits.augmentation, name) == 0)
        stronger.push_back(name);
    }
  }
  std::vector<std::string> choices{""};
  for (const auto* names : {&milder, &stronger}) {
    if (*names != usual && !usual.empty())
      choices.push_back(names->empty() ? "none" : fmt::format("{}", fmt::join(*names, ",")));
  }
  return choices;
}

std::vector<Dimension> usual_space(const Setup& base, bool limits_size) {
  const Settings& given = base.settings;
  const Stage& main = base.spec.recipe.main_stage();
  const bool steps = main.method == Method::Steps;
  const std::vector<int> head = select_layers(base, compile(base.model.graph(), {}), "head");
  const double rate = main.learning_rate;
  const std::vector<std::string> augmentations = augmentations_around(base);
  const std::pair<bool, Dimension> all[]{
      {steps && !given.has(keys::lr), {"peak-lr", rate / 3, rate * 3}},
      {steps && !given.has(keys::epochs), {"length", 0.75, 3}},
      {steps && !given.has(keys::train) && main.trainable != head,
       {.setting = "depth", .choices = {"", "", "0.75", "0.5"}}},
      {augmentations.size() > 1, {.setting = "augment", .choices = augmentations}},
      {true, {.setting = "weight-decay", .choices = {"", "", "1e-05", "0.0001"}}},
      {limits_size, {.setting = "precision", .choices = {"", "float16", "int8"}}}};
  std::vector<Dimension> space;
  for (const auto& [applies, dimension] : all) {
    if (applies && !given.has(setting_named(dimension.setting))) space.push_back(dimension);
  }
  return space;
}

std::string usual_value(const Setup& base, const Setting& setting) {
  if (base.chosen.has(setting)) return base.chosen.text(setting);
  if (&setting == &keys::length || &setting == &keys::depth) return "1";
  return &setting == &keys::precision ? "same" : &setting == &keys::weight_decay ? "0" : "default";
}

std::string draw_value(const Dimension& dimension, double place) {
  if (!dimension.choices.empty())
    return dimension.choices[static_cast<size_t>(place * std::ssize(dimension.choices))];
  const double value = dimension.low > 0 ? dimension.low * std::pow(dimension.high / dimension.low, place)
                                         : std::lerp(dimension.low, dimension.high, place);
  if (setting_named(dimension.setting).type == Setting::Type::Integer) return std::to_string(std::lround(value));
  const double rounded = QString::number(value, 'g', 2).toDouble();
  return fmt::format("{:g}", std::clamp(rounded, dimension.low, dimension.high));
}

}  // namespace

Dimension parse_bound(std::string_view text) {
  static const QRegularExpression form(R"(^\s*-*([\w-]+)\s*=\s*(?:(.+?)\s*\.\.\s*(.+?)|(.+?))\s*$)");
  const QRegularExpressionMatch match = form.match(QString::fromUtf8(text));
  require(match.hasMatch(), "a bound is written as length=1..3 or precision=float16|int8, and not as {}",
          in_quotes(std::string(text)));
  const Setting* setting = find_setting(match.captured(1).toLower().toStdString());
  require(setting && (setting->taken_by & commands::train) && setting->type != Setting::Type::Path &&
              (setting->group != Setting::Group::Data || setting == &keys::augment) && setting != &keys::seed,
          "a search cannot vary {}. It varies the settings of the model and the training, such as peak-lr, length, "
          "depth, augment, weight-decay and precision",
          in_quotes(match.captured(1).toStdString()));
  const auto checked = [&](const QString& value) {
    Settings one;
    require(!value.trimmed().isEmpty(), "the bound {} has an empty value", in_quotes(std::string(text)));
    one.set(*setting, value.trimmed().toStdString());
    return one.text(*setting);
  };
  Dimension dimension{std::string(setting->name)};
  for (const QString& value : match.hasCaptured(4) ? match.captured(4).split('|') : QStringList())
    dimension.choices.push_back(checked(value));
  if (!dimension.choices.empty()) return dimension;
  require(setting->type == Setting::Type::Real || setting->type == Setting::Type::Integer,
          "{} is no number, so it has no range. Part its values with |", *setting);
  std::tie(dimension.low, dimension.high) =
      std::minmax({QString::fromStdString(checked(match.captured(2))).toDouble(),
                   QString::fromStdString(checked(match.captured(3))).toDouble()});
  return dimension;
}

std::vector<Dimension> choose_space(const Setup& base, const std::vector<std::string>& bounds, bool limits_size) {
  std::vector<Dimension> space = usual_space(base, limits_size);
  const std::pair<const Setting*, const Setting*> replacements[]{
      {&keys::lr, &keys::peak_lr}, {&keys::epochs, &keys::length}, {&keys::train, &keys::depth}};
  for (const std::string& text : bounds) {
    const Dimension bound = parse_bound(text);
    const Setting& setting = setting_named(bound.setting);
    require(!base.settings.has(setting) || base.settings.is_inherited(setting),
            "{} is given, which fixes it, and is also to be varied. Leave one out", setting);
    std::erase_if(space, [&](const Dimension& other) {
      return other.setting == bound.setting ||
             std::ranges::count(replacements, std::pair(&setting, find_setting(other.setting))) > 0;
    });
    space.push_back(bound);
  }
  for (Dimension& dimension : space) dimension.usual = usual_value(base, setting_named(dimension.setting));
  return space;
}

void measure_sizes(const Setup& base, const Path& output, SearchState& search) {
  auto smallest = search.bytes[""] = static_cast<int64_t>(check_export(base, output));
  const auto dimension = std::ranges::find(search.space, keys::precision.name, &Dimension::setting);
  const auto is_unfit = [&](const std::string& precision) {
    Settings one;
    one.set(keys::precision, precision);
    Task task = base;
    task.spec.precision = one[keys::precision].value_or(base.spec.precision);
    try {
      assemble(task);
      smallest = std::min(smallest, search.bytes[precision] = static_cast<int64_t>(check_export(task, output)));
    } catch (const Error&) {
      // Without a limit it was asked for by name.
      if (search.most_bytes == 0) throw;
      return true;
    }
    return search.most_bytes > 0 && search.bytes[precision] > search.most_bytes;
  };
  if (dimension != search.space.end()) std::erase_if(dimension->choices, is_unfit);
  const bool varied = dimension != search.space.end() && !dimension->choices.empty() && search.most_trials != 1;
  require(varied || search.fits({}), "the file may have {} bytes, and the smallest that {} give has {}",
          search.most_bytes, search.most_trials == 1 ? "one trial can" : "these trials can",
          search.most_trials == 1 ? search.bytes[""] : smallest);
  if (dimension != search.space.end() && dimension->choices.empty()) search.space.erase(dimension);
}

Settings draw_trial(const SearchState& search, int index) {
  // Each dimension steps by a fraction that no other shares, which spreads a few trials better than chance does.
  constexpr std::array kPrimes{2, 3, 5, 7, 11, 13, 17, 19};
  Random random(search.seed);
  Settings settings;
  for (size_t axis = 0; index > 0 && axis < search.space.size(); ++axis) {
    const Dimension& dimension = search.space[axis];
    const Setting& setting = setting_named(dimension.setting);
    const double place = std::fmod(random.uniform() + index * std::sqrt(kPrimes[axis % kPrimes.size()]), 1);
    if (index > 1 || search.fits({}) || &setting == &keys::precision)
      settings.set(setting, draw_value(dimension, place));
  }
  return settings;
}

}  // namespace hone
