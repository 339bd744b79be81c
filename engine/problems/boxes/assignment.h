// Which candidates are to find which objects. docs/detectors.md gives the method and the reasons.
#pragma once

#include "engine/problems/boxes/detector.h"

namespace hone {

/// What one candidate is to learn from one picture.
struct Duty {
  int label = kNone;    ///< Of its object. kNone if it has none.
  Box box;              ///< That object's.
  float score = 0;      ///< The probability that it is to give.
  float weight = 0;     ///< 1 for the object's best candidate, and less for the others.
  int excused = kNone;  ///< A class that it may find or not, since it lies in a difficult box or a crowd.
};

/// Gives each candidate its duty, by how well its present answer suits each object near it.
void assign_duties(const Detector& detector, const float* values, const std::vector<Box>& truth,
                   std::vector<Duty>& duties);

}  // namespace hone
