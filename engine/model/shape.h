#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace hone {

/// Dimensions, outermost first. Values are laid out in row-major order. A scalar has no dimensions.
using Shape = std::vector<int>;

inline constexpr int kMaxRank = 8;
/// The most values in one tensor, so that every offset into a shard fits an int.
inline constexpr int64_t kMaxElements = int64_t{1} << 30;

/// The number of values. Throws for a negative dimension, or past kMaxElements.
int64_t elements(std::span<const int> shape);

/// As "32x28x28x1", or "scalar".
std::string to_string(const Shape& shape);

/// The shape of `batch` samples: a leading 1 becomes the batch, and any other shape gains it in front.
Shape batched(const Shape& sample, int batch);

/// The distance between neighbours along each dimension.
std::vector<int64_t> strides(const Shape& shape);

/// An axis that may count from the end, as one that counts from 0. Throws if there is no such axis.
int resolve_axis(int64_t axis, size_t rank);

}  // namespace hone
