#pragma once

#include "engine/model/error.h"

namespace hone {

/// The input may be sound, but it is too large, which has another remedy than damage.
struct PastLimit : Error {
  using Error::Error;
};

template <class... Arguments>
void require_within(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!condition) throw PastLimit(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace hone
