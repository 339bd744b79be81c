#include "engine/settings/settings.h"

#include <QRegularExpression>
#include <algorithm>

#include "engine/model/error.h"

namespace hone {
namespace {

/// A space between two items is read as a comma, and never dropped: "1 2" is not 12.
std::string tidied(const Setting& setting, const std::string& text) {
  if (setting.type == Setting::Type::Path) return text;
  QString tidy = QString::fromStdString(text).trimmed();
  if (setting.type == Setting::Type::Choice || !setting.pattern.empty()) tidy = tidy.toLower();
  if (!setting.pattern.empty()) {
    static const QRegularExpression beside_sign(R"(\s*([,:x]|-(?=\s))\s*)");
    static const QRegularExpression spaces(R"(\s+)");
    tidy.replace(beside_sign, "\\1").replace(spaces, ",");
  }
  return tidy.toStdString();
}

void check_texts(const Setting& setting, std::span<const std::string> texts) {
  const QString pattern = QString::fromUtf8(setting.pattern.data(), std::ssize(setting.pattern));
  require(pattern.isEmpty() || QRegularExpression(QRegularExpression::anchoredPattern(pattern))
                                   .match(QString::fromStdString(texts.back()))
                                   .hasMatch(),
          "{} cannot be \"{}\". Its help says: {}", setting, texts.back(), setting.help);
  setting.check(setting, texts);
}

}  // namespace

std::span<const Setting* const> all_settings() { return keys::kAll; }

const Setting* find_setting(std::string_view name) {
  const auto found = std::ranges::find(all_settings(), name, &Setting::name);
  return found == all_settings().end() ? nullptr : *found;
}

const Setting& setting_named(std::string_view name) {
  require(find_setting(name) != nullptr, "there is no setting \"{}\"", name);
  return *find_setting(name);
}

std::span<const std::string> Settings::texts(const Setting& setting) const {
  return has(setting) ? values_.at(setting.name) : std::span<const std::string>();
}

std::string Settings::text(const Setting& setting) const {
  return fmt::format("{}", fmt::join(texts(setting), ", "));
}

bool Settings::agrees(const Settings& other, const Setting& setting) const {
  using enum Setting::Type;
  if (std::ranges::equal(texts(setting), other.texts(setting))) return true;
  if (!has(setting) || !other.has(setting) ||
      (setting.type != Integer && setting.type != Real && setting.type != Numbers))
    return false;
  std::vector<float> mine, theirs;
  parse(setting, texts(setting), mine);
  parse(setting, other.texts(setting), theirs);
  return mine == theirs;
}

std::vector<const Setting*> Settings::given() const {
  std::vector<const Setting*> settings;
  std::ranges::copy_if(all_settings(), std::back_inserter(settings), [&](const Setting* one) { return has(*one); });
  return settings;
}

void Settings::set(const Setting& setting, std::string text) {
  text = tidied(setting, text);
  if (text.empty()) return restore(setting, {});
  check_texts(setting, {&text, 1});
  restore(setting, {std::move(text)});
}

void Settings::add(const Setting& setting, std::string text) {
  std::vector<std::string> all(texts(setting).begin(), texts(setting).end());
  set(setting, std::move(text));
  if (!setting.repeats || !has(setting)) return;
  all.push_back(texts(setting).front());
  restore(setting, std::move(all));
}

void Settings::restore(const Setting& setting, std::vector<std::string> texts) {
  std::erase(texts, "");
  values_.erase(setting.name);
  inherited_.erase(setting.name);
  if (!texts.empty()) values_[setting.name] = std::move(texts);
}

void Settings::check() const {
  for (const Setting* setting : given()) check_texts(*setting, texts(*setting));
}

void Settings::overrule(const Settings& other) {
  for (const auto& [name, texts] : other.values_) restore(setting_named(name), texts);
  for (const auto& [sample, label] : other.edits) edits[sample] = label;
}

void Settings::mark_inherited() {
  for (const auto& entry : values_) inherited_.insert(entry.first);
}

Settings Settings::only(const std::function<bool(const Setting&)>& wanted) const {
  Settings some = *this;
  std::erase_if(some.values_, [&](const auto& entry) { return !wanted(setting_named(entry.first)); });
  return some;
}

Settings Settings::for_command(Commands command) const {
  return only([&](const Setting& setting) { return (setting.taken_by & ~setting.refused_by & command) != 0; });
}

}  // namespace hone
