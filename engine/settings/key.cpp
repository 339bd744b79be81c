#include "engine/settings/key.h"

#include <QString>
#include <QStringList>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "engine/model/error.h"

namespace hone {
namespace {

using Texts = std::span<const std::string>;

std::vector<std::string> items_between(char separator, std::string_view text) {
  std::vector<std::string> items;
  for (const QString& item : QString::fromUtf8(text.data(), std::ssize(text)).split(separator, Qt::SkipEmptyParts))
    items.push_back(item.trimmed().toStdString());
  return items;
}

/// None unless the whole text is a number within the setting's bounds.
std::optional<double> bounded_number(const Setting& setting, std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole_text = error == std::errc() && end == text.data() + text.size();
  return whole_text && number >= setting.low && number <= setting.high ? std::optional(number) : std::nullopt;
}

std::string describe_bounds(const Setting& setting) {
  if (setting.low == Setting().low) return "";
  return setting.high == Setting().high ? fmt::format(" of at least {}", setting.low)
                                        : fmt::format(" from {} to {}", setting.low, setting.high);
}

}  // namespace

std::vector<std::string> split_names(std::string_view names) { return items_between('|', names); }

int parse_choice(const Setting& setting, const std::string& text) {
  const std::vector<std::string> names = split_names(setting.choices);
  const auto found = std::ranges::find(names, text);
  require(found != names.end(), "{} takes {}, not \"{}\"", setting, fmt::join(names, ", "), text);
  return static_cast<int>(found - names.begin());
}

void parse(const Setting& setting, Texts texts, bool& value) { value = parse_choice(setting, texts.back()) == 0; }

void parse(const Setting& setting, Texts texts, int& value) {
  const std::optional<double> number = bounded_number(setting, texts.back());
  require(number && *number == std::floor(*number), "{} takes a whole number{}, not \"{}\"", setting,
          describe_bounds(setting), texts.back());
  value = static_cast<int>(*number);
}

void parse(const Setting& setting, Texts texts, double& value) {
  const std::optional<double> number = bounded_number(setting, texts.back());
  require(number.has_value(), "{} takes a number{}, not \"{}\"", setting, describe_bounds(setting), texts.back());
  value = *number;
}

void parse(const Setting& /*setting*/, Texts texts, std::string& value) { value = texts.back(); }

void parse(const Setting& /*setting*/, Texts texts, Path& value) { value = texts.back(); }

void parse(const Setting& /*setting*/, Texts texts, std::vector<Path>& value) {
  value.assign(texts.begin(), texts.end());
}

void parse(const Setting& setting, Texts texts, std::vector<std::string>& value) {
  value = setting.repeats ? std::vector(texts.begin(), texts.end()) : items_between(',', texts.back());
}

void parse(const Setting& setting, Texts texts, std::vector<float>& value) {
  for (const std::string& item : items_between(',', texts.back())) {
    const std::optional<double> number = bounded_number(setting, item);
    require(number.has_value(), "{} takes numbers{}, not \"{}\"", setting, describe_bounds(setting), item);
    value.push_back(static_cast<float>(*number));
  }
}

void parse(const Setting& setting, Texts texts, std::vector<Shape>& value) {
  for (const std::string& shape : items_between(',', texts.back())) {
    value.emplace_back();
    for (const std::string& size : items_between('x', shape))
      parse(setting, {&size, 1}, value.back().emplace_back());
  }
}

void parse(const Setting& setting, Texts texts, ClassWeights& value) {
  value.balanced = texts.back() == "balanced";
  if (!value.balanced && texts.back() != "none") parse(setting, texts, value.numbers);
}

void parse(const Setting& setting, Texts texts, ClassMap& value) {
  for (const std::string& item : items_between(',', texts.back())) {
    const size_t sign = item.rfind('=');
    require(sign != std::string::npos && sign > 0, "{} cannot be \"{}\". {}", setting, texts.back(), setting.help);
    const auto part = [&](size_t first, size_t count) {
      return QString::fromStdString(item.substr(first, count)).trimmed().toStdString();
    };
    const std::string output = part(sign + 1, item.size());
    parse(setting, {&output, 1}, value.emplace_back(part(0, sign), 0).second);
  }
}

}  // namespace hone
