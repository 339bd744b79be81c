#pragma once

#include <fmt/format.h>

#include <concepts>
#include <span>

#include "engine/model/path.h"
#include "engine/model/shape.h"
#include "engine/settings/choices.h"

namespace hone {

/// A set of commands, as bits.
using Commands = unsigned;
namespace commands {
inline constexpr Commands inspect = 1, train = 2, probe = 4, eval = 8, predict = 16, gradients = 32, convert = 64,
                          bench = 128, make_new = 256;
inline constexpr Commands training = train | probe;
inline constexpr Commands with_loss = training | eval | gradients;
inline constexpr Commands with_data = with_loss | predict | convert;
inline constexpr Commands with_model = with_data | inspect | bench;
}  // namespace commands

/// One thing that the user can set. The terminal's flags, the project file's keys and the window's form all come
/// from the list of these in keys.h.
struct Setting {
  enum class Group { Data, Model, Training };
  enum class Type { Path, Text, Choice, Integer, Real, Numbers };

  std::string_view name;  ///< The flag without its dashes, as "val-split".
  Group group = Group::Data;
  Commands taken_by = 0;
  std::string_view title;  ///< For a form.
  std::string_view help;
  /// Completes "It concerns only ...", the refusal of a setting that no decision has obeyed.
  std::string_view concerns = "other jobs";
  double low = -3e38;  ///< The bounds of each number, both included.
  double high = 3e38;
  /// A regular expression for text in Hone's own words, which may be typed in any case, and with spaces for commas.
  std::string_view pattern;
  bool repeats = false;     ///< Whether it may be given several times, with a value each.
  Commands refused_by = 0;  ///< Commands that still list the flag, since a release did, but refuse it.

  // Key fills these in from its type.
  Type type = Type::Text;
  std::string_view choices;  ///< The allowed words, as "rgb|bgr|grey".
  /// Throws if the texts are no value of this setting.
  void (*check)(const Setting&, std::span<const std::string> texts) = nullptr;

  /// For a message: this setting with a value. See message.h.
  std::string with(std::string_view value) const;
};

struct ClassWeights {
  bool balanced = false;
  std::vector<float> numbers;  ///< Empty for "balanced" and "none".
  bool operator==(const ClassWeights&) const = default;
};

namespace keys {
using Words = std::vector<std::string>;
using Numbers = std::vector<float>;
}  // namespace keys

/// The output of each class, by its name.
using ClassMap = std::vector<std::pair<std::string, int>>;

// Each reads the texts of a setting, of which there is at least one. It throws, saying what the setting takes.
void parse(const Setting& setting, std::span<const std::string> texts, bool& value);
void parse(const Setting& setting, std::span<const std::string> texts, int& value);
void parse(const Setting& setting, std::span<const std::string> texts, double& value);
void parse(const Setting& setting, std::span<const std::string> texts, std::string& value);
void parse(const Setting& setting, std::span<const std::string> texts, Path& value);
void parse(const Setting& setting, std::span<const std::string> texts, std::vector<Path>& value);
/// One item for each time that the setting was given if it repeats, and else the items between commas.
void parse(const Setting& setting, std::span<const std::string> texts, std::vector<std::string>& value);
void parse(const Setting& setting, std::span<const std::string> texts, std::vector<float>& value);
void parse(const Setting& setting, std::span<const std::string> texts, std::vector<Shape>& value);
void parse(const Setting& setting, std::span<const std::string> texts, ClassWeights& value);
void parse(const Setting& setting, std::span<const std::string> texts, ClassMap& value);
int parse_choice(const Setting& setting, const std::string& text);
template <Choice T>
void parse(const Setting& setting, std::span<const std::string> texts, T& value) {
  value = static_cast<T>(parse_choice(setting, texts.back()));
}

/// A setting whose value is a T.
template <class T>
struct Key : Setting {
  constexpr explicit Key(const Setting& setting) : Setting(setting) {
    check = [](const Setting& key, std::span<const std::string> texts) {
      T value{};
      parse(key, texts, value);
    };
    if constexpr (Choice<T>) choices = names_of(T{});
    if (std::same_as<T, bool>) choices = "yes|no";
    if (!choices.empty()) type = Type::Choice;
    if (std::same_as<T, int>) type = Type::Integer;
    if (std::same_as<T, double>) type = Type::Real;
    if (std::same_as<T, std::vector<float>>) type = Type::Numbers;
    if (std::same_as<T, Path> || std::same_as<T, std::vector<Path>>) type = Type::Path;
  }
};

}  // namespace hone

/// Formatting a setting mentions it: see message.h.
template <std::derived_from<hone::Setting> T>
struct fmt::formatter<T> : fmt::formatter<std::string> {
  auto format(const hone::Setting& setting, format_context& context) const {
    return formatter<std::string>::format(setting.with(""), context);
  }
};
