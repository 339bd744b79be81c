#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/format/file.h"

namespace hone {

/// One thing that the user can set. The terminal's flags, the project file's keys and the window's advanced form
/// all come from the list of these.
struct Setting {
  enum class Type { Path, Text, Choice, Integer, Real };
  enum class Group { Data, Model, Training };
  std::string_view name;  ///< The flag without its dashes, as "val-split".
  Type type;
  Group group;
  std::string_view title;  ///< For a form.
  std::string_view help;
  std::vector<std::string> choices;
  double low = 0;  ///< The bounds of a number, both included.
  double high = 0;
  std::string_view pattern;  ///< A regular expression that text must match, without its spaces.
};
std::span<const Setting> all_settings();
/// Throws if there is none.
const Setting& setting_named(std::string_view name);

/// What the user asked for. Whatever is not set is chosen for the model and the data.
class Settings {
 public:
  Path model;
  /// Changes to the data that leave its files alone, by Dataset::name(): a sample's new class, or "" to leave it
  /// out.
  std::map<std::string, std::string> edits;

  /// Throws, naming the flag and what it takes, if the value is not allowed. An empty value unsets it.
  void set(std::string_view name, std::string value);
  bool has(std::string_view name) const { return values_.contains(name); }
  /// Empty when not set.
  std::string text(std::string_view name) const;
  std::optional<double> real(std::string_view name) const;
  std::optional<int> integer(std::string_view name) const;
  /// The items between commas.
  std::vector<std::string> list(std::string_view name) const;
  std::vector<float> reals(std::string_view name) const;
  std::string precision() const { return has("precision") ? text("precision") : "same"; }
  const std::map<std::string, std::string, std::less<>>& values() const { return values_; }

  bool operator==(const Settings&) const = default;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

/// The `hone train` line for these settings, quoted for a POSIX shell.
std::string as_command(const Settings& settings, const Path& output);

}  // namespace hone
