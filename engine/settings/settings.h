#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "engine/settings/keys.h"

namespace hone {

/// In the order in which forms and help list them.
std::span<const Setting* const> all_settings();
/// Null if there is none.
const Setting* find_setting(std::string_view name);
/// Throws if there is none.
const Setting& setting_named(std::string_view name);

/// Changes to the data that leave its files alone, by Dataset::name(): a sample's new class, or "" to leave it out.
using Edits = std::map<std::string, std::string>;

/// What the user asked for. Whatever is not set is chosen for the model and the data.
class Settings {
 public:
  Path model;
  Edits edits;

  /// None if it is not set. Throws if a value that was restored is not allowed.
  template <class T>
  std::optional<T> operator[](const Key<T>& key) const {
    if (!has(key)) return std::nullopt;
    T value{};
    parse(key, texts(key), value);
    return value;
  }
  bool has(const Setting& setting) const { return values_.contains(setting.name); }
  /// As typed, but for letter case and spaces. Only a setting that repeats has more than one.
  std::span<const std::string> texts(const Setting& setting) const;
  /// The same in one line, for display. Empty if it is not set.
  std::string text(const Setting& setting) const;
  /// Whether both have the same value for it, however it was spelled.
  bool agrees(const Settings& other, const Setting& setting) const;
  /// The settings that are set, in the order of all_settings().
  std::vector<const Setting*> given() const;

  /// Throws, saying what the setting takes, if the value is not allowed. An empty value unsets it.
  void set(const Setting& setting, std::string text);
  /// Gives a setting that repeats one more value. For any other, the same as set().
  void add(const Setting& setting, std::string text);
  /// Takes texts unchecked, so that a project opens even if an earlier release allowed what this one does not.
  void restore(const Setting& setting, std::vector<std::string> texts);
  /// Throws if any value is not allowed.
  void check() const;

  /// Takes the values and edits that `other` has.
  void overrule(const Settings& other);
  /// Marks the present values as carried over from a project. One that turns out to have no meaning is then dropped
  /// with a note, and not refused. Setting it again removes the mark.
  void mark_inherited();
  bool is_inherited(const Setting& setting) const { return inherited_.contains(setting.name); }
  /// With the same model and edits.
  Settings only(const std::function<bool(const Setting&)>& wanted) const;
  /// Only those that mean something to a command.
  Settings for_command(Commands command) const;

  bool operator==(const Settings&) const = default;

 private:
  std::map<std::string_view, std::vector<std::string>> values_;
  std::set<std::string_view> inherited_;
};

}  // namespace hone
