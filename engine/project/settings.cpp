#include "engine/project/settings.h"

#include <fmt/format.h>

#include <QRegularExpression>
#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/model/error.h"

namespace hone {
namespace {

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number) ? std::optional(number)
                                                                                           : std::nullopt;
}

QString qt(std::string_view text) { return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size())); }

std::string quoted(const std::string& word) {
  static const QRegularExpression plain("\\A[A-Za-z0-9_./:,=+-]+\\z");
  if (plain.match(qt(word)).hasMatch()) return word;
  std::string text = "'";
  for (const char letter : word) {
    // When it is pasted, a terminal obeys a control character even between quotes.
    const bool control = (letter & 0xe0) == 0 || letter == 0x7f;
    text += letter == '\'' ? "'\\''" : control ? fmt::format("'$'\\{:03o}''", int{letter}) : std::string(1, letter);
  }
  return text + "'";
}

void check(const Setting& setting, std::string& value) {
  if (setting.type == Setting::Type::Choice) {
    value = qt(value).toLower().toStdString();
    require(std::ranges::count(setting.choices, value) > 0, "--{} takes {}, not \"{}\"", setting.name,
            fmt::join(setting.choices, ", "), value);
  } else if (setting.type == Setting::Type::Integer || setting.type == Setting::Type::Real) {
    const auto number = parse_real(value);
    const bool whole = setting.type == Setting::Type::Integer;
    require(
        number && *number >= setting.low && *number <= setting.high && (!whole || *number == std::floor(*number)),
        "--{} takes a {} from {} to {}, not \"{}\"", setting.name, whole ? "whole number" : "number", setting.low,
        setting.high, value);
  } else if (!setting.pattern.empty()) {
    const QRegularExpression pattern(QRegularExpression::anchoredPattern(qt(setting.pattern)));
    const auto fits = [&](QString text) { return pattern.match(text.remove(' ')).hasMatch(); };
    // Names of the user's own fit as they are typed. Hone's words may be typed in any case.
    if (fits(qt(value))) return;
    require(fits(qt(value).toLower()), "--{} cannot be \"{}\". {}", setting.name, value, setting.help);
    value = qt(value).toLower().toStdString();
  }
}

}  // namespace

const Setting& setting_named(std::string_view name) {
  const auto setting = std::ranges::find(all_settings(), name, &Setting::name);
  require(setting != all_settings().end(), "there is no setting \"{}\"", name);
  return *setting;
}

void Settings::set(std::string_view name, std::string value) {
  const Setting& setting = setting_named(name);
  if (setting.type != Setting::Type::Path) value = qt(value).trimmed().toStdString();
  if (value.empty()) return void(values_.erase(std::string(name)));
  check(setting, value);
  values_[std::string(name)] = std::move(value);
}

std::string Settings::text(std::string_view name) const { return has(name) ? values_.find(name)->second : ""; }

std::optional<double> Settings::real(std::string_view name) const { return parse_real(text(name)); }

std::optional<int> Settings::integer(std::string_view name) const {
  const auto number = real(name);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::vector<std::string> Settings::list(std::string_view name) const {
  std::vector<std::string> items;
  for (const QString& item : qt(text(name)).split(',', Qt::SkipEmptyParts))
    items.push_back(item.trimmed().toStdString());
  return items;
}

std::vector<float> Settings::reals(std::string_view name) const {
  std::vector<float> numbers;
  for (const std::string& item : list(name)) {
    const auto number = parse_real(item);
    require(number.has_value(), "--{} takes numbers, not \"{}\"", name, item);
    numbers.push_back(static_cast<float>(*number));
  }
  return numbers;
}

std::string as_command(const Settings& settings, const Path& output) {
  const auto file = [](const Path& path) {
    return quoted((path.string().starts_with('-') ? "./" : "") + path.string());
  };
  std::string command = "hone train " + file(settings.model);
  for (const Setting& setting : all_settings()) {
    const std::string value = settings.text(setting.name);
    if (!value.empty())
      command += fmt::format(" --{}{}{}", setting.name, value.starts_with('-') ? '=' : ' ', quoted(value));
  }
  for (const auto& [sample, label] : settings.edits) {
    command += label.empty() ? " --exclude=" + quoted(sample)
                             : fmt::format(" --relabel {} {}", quoted(sample), quoted(label));
  }
  return command + " -o " + file(output);
}

}  // namespace hone
