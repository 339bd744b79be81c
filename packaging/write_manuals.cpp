// Writes the manual pages and the bash completion into the current folder, from the programs' own tables of flags.
#include <fmt/format.h>

#include <QString>
#include <algorithm>

#include "app/studio/usage.h"
#include "app/terminal/arguments.h"
#include "engine/format/file.h"

using namespace hone;

namespace {

std::string roff(const std::string& text) {
  return "\\&" + QString::fromStdString(text).replace('\\', "\\e").replace('-', "\\-").toStdString();
}

std::string spelled(const Flag& flag) {
  std::string text;
  for (const std::string& name : flag.names)
    text += fmt::format("{}\\fB{}\\fR", text.empty() ? "" : ", ", roff(name));
  return flag.value.empty() ? text : fmt::format("{}{}\\fI{}\\fR", text, text.empty() ? "" : " ", roff(flag.value));
}

std::string synopsis(const std::string& command, const Usage& usage) {
  std::string text = fmt::format("\\fB{}\\fR", roff(command));
  for (Flag flag : usage.flags) {
    flag.names.resize(std::min<size_t>(1, flag.names.size()));
    if (flag.required || flag.names.empty())
      text += flag.required ? " " + spelled(flag) : " [" + spelled(flag) + "]";
  }
  return text + " [\\fIflags\\fR]\n.br\n";
}

std::string entry(const Flag& flag) { return fmt::format(".TP\n{}\n{}.\n", spelled(flag), roff(flag.help)); }

std::string page(const std::string& name, const std::string& summary, const std::string& synopses,
                 const std::string& body, const std::string& other) {
  return fmt::format(R"(.TH {} 1 "" "Hone {}"
.nh
.ad l
.SH NAME
{} \- {}
.SH SYNOPSIS
{}{}.SH EXIT STATUS
0 when done, 1 after bad input or a failure, and 2 after wrong usage.
.SH SEE ALSO
\fB{}\fR(1), and the guides in \fIshare/doc/hone\fR under the installation's prefix.
)",
                     QString::fromStdString(name).toUpper().toStdString(), HONE_VERSION, name, summary, synopses,
                     body, roff(other));
}

/// Flags that several commands share are explained once.
std::string terminal_page(const std::vector<Usage>& commands) {
  std::string synopses;
  std::string body = ".SH COMMANDS\n";
  std::vector<Flag> shared;
  for (const Usage& command : commands) {
    synopses += synopsis("hone " + command.name, command);
    body += fmt::format(".SS {}\n{}.\n", command.name, roff(command.help));
    std::vector<std::string> names;
    for (const Flag& flag : command.flags) {
      const auto takes = [&](const Usage& other) { return std::ranges::count(other.flags, flag) > 0; };
      if (flag.required || std::ranges::count_if(commands, takes) == 1) {
        body += entry(flag);
        continue;
      }
      names.push_back(roff(flag.names.back()));
      if (std::ranges::count(shared, flag) == 0) shared.push_back(flag);
    }
    body += fmt::format(".PP\nShared flags: {}.\n", fmt::join(names, ", "));
  }
  body += ".SH SHARED FLAGS\nWhat is not given is chosen for the model and the data, and printed.\n";
  std::ranges::sort(shared, {}, [](const Flag& flag) { return flag.names.back(); });
  for (const Flag& flag : shared) body += entry(flag);
  return page("hone", "fine-tune deployed .tflite and .circle models", synopses + "\\fBhone \\-\\-version\\fR\n",
              body, "hone-studio");
}

std::string studio_page(const Usage& usage) {
  std::string body = ".SH FLAGS\n";
  for (const Flag& flag : usage.flags) body += entry(flag);
  return page(usage.name, roff(usage.help), synopsis(usage.name, usage), body, "hone");
}

/// The bash command that offers a flag's values.
std::string offer(const Flag& flag) {
  if (flag.value == "N" || flag.value == "NUMBER") return ":";
  if (flag.value.find('|') == std::string::npos) return "_filedir";
  return fmt::format("_hone_offer '{}'", QString::fromStdString(flag.value).replace('|', ' ').toStdString());
}

std::string completer(const std::string& function, const Usage& usage) {
  std::vector<std::string> names;
  std::string cases;
  std::string positional = ":";
  for (const Flag& flag : usage.flags) {
    names.insert(names.end(), flag.names.begin(), flag.names.end());
    if (flag.names.empty()) {
      positional = offer(flag);
    } else if (!flag.value.empty()) {
      cases += fmt::format("    {}) {} ;;\n", fmt::join(flag.names, "|"), offer(flag));
    }
  }
  return fmt::format(R"(
{}() {{
  case $prev in
{}    *) if [[ $cur == -* ]]; then _hone_offer '{}'; else {}; fi ;;
  esac
}}
)",
                     function, cases, fmt::join(names, " "), positional);
}

std::string completion(const std::vector<Usage>& commands, const Usage& studio) {
  std::string functions = completer("_hone_window", studio);
  std::vector<std::string> names;
  for (const Usage& command : commands) {
    functions += completer("_hone_command_" + command.name, command);
    names.push_back(command.name);
  }
  return fmt::format(R"(# Bash completion for hone and hone-studio.

_hone_offer() {{ mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur"); }}
{}
_hone() {{
  local cur prev words cword split
  _init_completion -s || return
  if [[ $1 == *hone-studio ]]; then
    _hone_window
  elif ((cword == 1)); then
    _hone_offer '{} --help --version'
  elif declare -F "_hone_command_${{words[1]}}" >/dev/null; then
    "_hone_command_${{words[1]}}"
  fi
}}
complete -F _hone hone hone-studio
)",
                     functions, fmt::join(names, " "));
}

}  // namespace

int main() {
  const std::vector<Usage> commands = terminal::command_usages();
  write_file("hone.1", to_bytes(terminal_page(commands)));
  write_file("hone-studio.1", to_bytes(studio_page(studio_usage())));
  write_file("hone.bash", to_bytes(completion(commands, studio_usage())));
}
