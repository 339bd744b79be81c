#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace hone {

/// Bad input or a failed job. The message is for the user: it names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void require(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!condition) fail(message, std::forward<Arguments>(arguments)...);
}

}  // namespace hone
