#include "engine/settings/command_line.h"

#include <QRegularExpression>

namespace hone {
namespace {

std::string shell_word(const std::string& word) {
  static const QRegularExpression plain("\\A[A-Za-z0-9_./:,=+-]+\\z");
  if (plain.match(QString::fromStdString(word)).hasMatch()) return word;
  std::string text = "'";
  for (const char letter : word) {
    // When it is pasted, a terminal obeys a control character even between quotes.
    const bool control = (letter & 0xe0) == 0 || letter == 0x7f;
    text += letter == '\'' ? "'\\''" : control ? fmt::format("'$'\\{:03o}''", int{letter}) : std::string(1, letter);
  }
  return text + "'";
}

}  // namespace

std::string as_command(const Settings& settings, const Path& output) {
  const auto file = [](const Path& path) {
    return shell_word((path.string().starts_with('-') ? "./" : "") + path.string());
  };
  std::string command = "hone train " + file(settings.model);
  for (const Setting* setting : settings.given()) {
    for (const std::string& value : settings.texts(*setting))
      command += fmt::format(" --{}{}{}", setting->name, value.starts_with('-') ? '=' : ' ', shell_word(value));
  }
  for (const auto& [sample, label] : settings.edits) {
    command += label.empty() ? " --exclude=" + shell_word(sample)
                             : fmt::format(" --relabel {} {}", shell_word(sample), shell_word(label));
  }
  return command + " -o " + file(output);
}

}  // namespace hone
