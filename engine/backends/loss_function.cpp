#include "engine/backends/loss_function.h"

namespace hone {

int ClassLayout::choice(const float* values, int64_t position, float threshold) const {
  const float* first = values + start(position);
  if (classes == 1) return *first > threshold;
  int best = 0;
  float largest = *first;
  for (int index = 1; index < classes; ++index) {
    if (!(first[index * inner] > largest)) continue;
    best = index;
    largest = first[index * inner];
  }
  return best;
}

}  // namespace hone
