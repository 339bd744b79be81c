#include "engine/model/shape.h"

#include <algorithm>

#include "engine/model/past_limit.h"

namespace hone {

int64_t elements(std::span<const int> shape) {
  int64_t count = 1;
  for (const int dimension : shape) {
    // An empty tensor still has strides, which must not overflow.
    count *= std::max(dimension, 1);
    if (dimension < 0 || count > kMaxElements) {
      throw PastLimit(fmt::format("shape {} is negative or past the limit of {} values, and must be smaller",
                                  to_string({shape.begin(), shape.end()}), kMaxElements));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int dimension : shape) text += (text.empty() ? "" : "x") + std::to_string(dimension);
  return text.empty() ? "scalar" : text;
}

Shape batched(const Shape& sample, int batch) {
  Shape shape{batch};
  shape.insert(shape.end(), sample.begin() + (!sample.empty() && sample.front() == 1 ? 1 : 0), sample.end());
  return shape;
}

std::vector<int64_t> strides(const Shape& shape) {
  std::vector<int64_t> result(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) result[axis - 1] = result[axis] * shape[axis];
  return result;
}

int resolve_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "axis {} does not exist in a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

}  // namespace hone
