#pragma once

#include <cstdint>
#include <span>

namespace hone {

/// A buffer that is in use from moment `first` to moment `last`, both included.
struct Lifetime {
  int64_t size = 0;
  int first = 0;
  int last = 0;
  int64_t place = 0;
};

/// Gives each buffer a place, so that two that are in use at once never overlap. Returns the arena's size.
int64_t place_in_arena(std::span<Lifetime> buffers);

}  // namespace hone
