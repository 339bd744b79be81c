#include "engine/problems/known_names.h"

#include <algorithm>

namespace hone {

KnownNames::List KnownNames::for_outputs(int outputs) const {
  const auto found = std::ranges::find(stored, static_cast<size_t>(outputs), &List::size);
  return given.value_or(found == stored.end() ? List() : *found);
}

KnownNames::List KnownNames::for_classes(int outputs) const {
  if (outputs != 1) return for_outputs(outputs);
  const List one = for_outputs(1);
  List two = for_outputs(2);
  if (one.size() != 1 || (two.size() == 2 && two.back() == one.front())) return two;
  return {"", one.front()};
}

}  // namespace hone
