#pragma once

#include "app/terminal/commands.h"
#include "app/usage.h"

namespace hone::terminal {

struct Invocation {
  void (*command)(const Arguments&) = nullptr;  ///< Null after help or wrong usage, which have been printed.
  Arguments arguments;
  std::vector<std::string> notes;  ///< On the command line itself.
  int status = 0;                  ///< The exit status, if there is no command.
};

Invocation parse_arguments(int count, char** words);

/// Every command, as the parser knows it.
std::vector<Usage> command_usages();

}  // namespace hone::terminal
