// What a program accepts, as plain values. The manual pages and the shell completion are written from these.
#pragma once

#include <string>
#include <vector>

namespace hone {

struct Flag {
  std::vector<std::string> names;  ///< As "-o" and "--output". None for a positional argument.
  /// What it takes: "N", "NUMBER", choices between bars, or a word for a file or other text. Empty for a switch.
  std::string value;
  std::string help;
  bool required = false;

  bool operator==(const Flag&) const = default;
};

struct Usage {
  std::string name;
  std::string help;
  std::vector<Flag> flags;
};

}  // namespace hone
