#include "engine/plan/arena.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

namespace hone {
namespace {

/// The free stretches of an arena that has no end.
class Gaps {
 public:
  Gaps() { add(0, INT64_MAX / 2); }

  /// From the smallest gap that has room.
  int64_t take(int64_t size) {
    const auto [room, place] = *by_size_.lower_bound({size, 0});
    remove(place);
    add(place + size, room - size);
    return place;
  }

  void give_back(int64_t place, int64_t size) {
    if (by_place_.contains(place + size)) size += remove(place + size);
    if (auto before = by_place_.lower_bound(place); before != by_place_.begin()) {
      if (const auto [start, room] = *--before; start + room == place) return add(start, remove(start) + size);
    }
    add(place, size);
  }

 private:
  void add(int64_t place, int64_t size) {
    if (size == 0) return;
    by_place_[place] = size;
    by_size_.emplace(size, place);
  }
  int64_t remove(int64_t place) {
    const int64_t size = by_place_.extract(place).mapped();
    by_size_.erase({size, place});
    return size;
  }

  std::map<int64_t, int64_t> by_place_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
};

/// As an allocator would while the graph runs. That packs less tightly, but its time is not quadratic.
int64_t place_in_order(std::span<Lifetime> buffers) {
  std::vector<Lifetime*> starting;
  for (Lifetime& buffer : buffers) {
    buffer.place = 0;
    if (buffer.size > 0) starting.push_back(&buffer);
  }
  std::vector<Lifetime*> ending = starting;
  std::ranges::stable_sort(starting, {}, &Lifetime::first);
  std::ranges::stable_sort(ending, {}, &Lifetime::last);
  Gaps gaps;
  int64_t size = 0;
  auto next = ending.begin();
  for (Lifetime* buffer : starting) {
    for (; (*next)->last < buffer->first; ++next) gaps.give_back((*next)->place, (*next)->size);
    buffer->place = gaps.take(buffer->size);
    size = std::max(size, buffer->place + buffer->size);
  }
  return size;
}

}  // namespace

int64_t place_in_arena(std::span<Lifetime> buffers) {
  constexpr size_t kMostPackedTightly = 2000;
  if (buffers.size() > kMostPackedTightly) return place_in_order(buffers);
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
