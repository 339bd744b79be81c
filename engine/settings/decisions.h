#pragma once

#include "engine/settings/settings.h"

namespace hone {

/// What a job tells the user, a sentence each. Settings are mentioned as message.h describes.
struct Remarks {
  std::vector<std::string> notes;     ///< What was decided, and why.
  std::vector<std::string> warnings;  ///< What the user should look at.

  template <class... Arguments>
  void note(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    notes.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }
  template <class... Arguments>
  void warn(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    warnings.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }
  void append(const Remarks& more);
  /// The notes, and then the warnings, each behind "Warning: ".
  std::vector<std::string> lines() const;
};

/// The user's settings on their way to becoming a job. Code that acts on a setting reads it through obey(), and
/// refuse_ignored() then refuses whatever nothing has acted on. So no setting can be ignored in silence.
class Decisions : public Remarks {
 public:
  explicit Decisions(Settings given) : given_(std::move(given)) {}

  /// For looking at a setting without acting on it.
  const Settings& given() const { return given_; }
  /// The settings that were obeyed, and the values that were chosen for the others.
  const Settings& chosen() const { return chosen_; }

  /// The user's value, if there is one. The caller must act on it.
  template <class T>
  std::optional<T> obey(const Key<T>& key) {
    mark_obeyed(key);
    return given_[key];
  }
  /// The user's value, or else `otherwise`, which is recorded as chosen.
  template <class T>
  T obey(const Key<T>& key, const std::type_identity_t<T>& otherwise) {
    record(key, otherwise);
    return obey(key).value_or(otherwise);
  }

  /// Notes the value that Hone chose, unless the user gave one.
  template <class Value>
  void record(const Setting& setting, const Value& value) {
    if (given_.has(setting)) return;
    if constexpr (Choice<Value>) {
      chosen_.restore(setting, {name_of(value)});
    } else if constexpr (std::same_as<Value, bool>) {
      chosen_.restore(setting, {value ? "yes" : "no"});
    } else {
      chosen_.restore(setting, {fmt::to_string(value)});
    }
  }
  void mark_obeyed(const Setting& setting);
  /// Takes over what a part of the job, such as a reader, has obeyed and chosen.
  void adopt(const Settings& chosen) { chosen_.overrule(chosen); }
  /// Takes back the values that were chosen for these.
  void forget(std::span<const Setting* const> settings) {
    for (const Setting* setting : settings) chosen_.set(*setting, given_.text(*setting));
  }

  /// Acts as if the user had given this value too.
  void assume(const Setting& setting, std::string text) { given_.set(setting, std::move(text)); }

  /// Throws if a setting was given and never obeyed. An inherited one only gets a note.
  void refuse_ignored();

 private:
  Settings given_;
  Settings chosen_;
};

}  // namespace hone
