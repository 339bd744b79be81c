#pragma once

#include <span>

#include "engine/model/box.h"

namespace hone {

/// How a detector's overlapping candidates become its detections.
struct Suppression {
  float least_score = 0.01F;
  float most_overlap = 0.6F;  ///< The IoU above which the weaker of two boxes is dropped.
  int most = 100;             ///< Detections in a picture.
  bool by_class = true;     ///< If not, each candidate competes by its best class, and classes suppress each other.
  int most_in_class = 100;  ///< Only by class.
  int labels = 1;           ///< Only if not by class: how many classes a detection has, each as a box of its own.
};

/// Non-maximum suppression. `scores` has a row of classes for each candidate. The result is sorted by score, and of
/// equal candidates the earlier wins.
std::vector<Box> suppress(const Suppression& rule, std::span<const Box> candidates, std::span<const float> scores);

}  // namespace hone
