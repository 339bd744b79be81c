#include "engine/plan/arena.h"

#include <algorithm>
#include <vector>

namespace hone {

int64_t place_in_arena(std::span<Lifetime> buffers) {
  std::vector<Lifetime*> waiting;
  for (Lifetime& buffer : buffers) waiting.push_back(&buffer);
  std::ranges::stable_sort(waiting, std::greater(), &Lifetime::size);

  // Largest first, each in the lowest gap that is free for its whole life.
  std::vector<const Lifetime*> placed;  // By place.
  int64_t size = 0;
  for (Lifetime* buffer : waiting) {
    buffer->place = 0;
    for (const Lifetime* other : placed) {
      if (other->place >= buffer->place + buffer->size) break;
      if (other->first <= buffer->last && buffer->first <= other->last) {
        buffer->place = std::max(buffer->place, other->place + other->size);
      }
    }
    placed.insert(std::ranges::upper_bound(placed, buffer->place, {}, &Lifetime::place), buffer);
    size = std::max(size, buffer->place + buffer->size);
  }
  return size;
}

}  // namespace hone
