#include "engine/kernels/walk.h"

namespace hone {

Walk::Walk(std::span<const int> shape, const std::array<std::vector<int64_t>, 3>& strides, Triple start)
    : start_(start) {
  for (size_t dimension = 0; dimension < shape.size(); ++dimension) {
    if (shape[dimension] == 1) continue;
    Axis axis{shape[dimension]};
    bool joins = !outer_.empty();
    for (size_t array = 0; array < strides.size(); ++array) {
      axis.strides[array] = strides[array].empty() ? 0 : strides[array][dimension];
      joins = joins && outer_.back().strides[array] == axis.strides[array] * axis.size;
    }
    if (joins) {
      outer_.back() = {outer_.back().size * axis.size, axis.strides};
    } else {
      outer_.push_back(axis);
    }
  }
  if (outer_.empty()) return;
  inner_ = outer_.back();
  outer_.pop_back();
}

std::vector<Walk::Axis> Walk::axes() const {
  std::vector<Axis> all = outer_;
  all.push_back(inner_);
  return all;
}

}  // namespace hone
