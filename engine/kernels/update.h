#pragma once

#include <cstdint>
#include <span>

namespace hone {

/// One step of an optimizer. With g = gradient_scale x gradient + l2 x weight:
///
///     Adam:  m += (1 - beta1)(g - m);  v += (1 - beta2)(g g - v);  weight = keep x weight - rate x m / (sqrt(v) +
///     epsilon) SGD:   m = beta1 x m + g;                                    weight = keep x weight - rate x m
struct Update {
  bool adam = true;
  float rate = 0;
  float beta1 = 0;
  float beta2 = 0;
  float epsilon = 0;
  float l2 = 0;
  float keep = 1;
  float gradient_scale = 1;
};

/// Arrays of one layout, each starting on a cache line.
struct UpdateArrays {
  float* weights;
  float* first_moments;
  float* second_moments;
  std::span<const float* const> gradients;  ///< The lanes', which are summed in order.
};

/// Sums the lanes and updates, in one pass. `begin` and `end` are multiples of kLine.
void apply_update(const Update& update, const UpdateArrays& arrays, int64_t begin, int64_t end);

}  // namespace hone
