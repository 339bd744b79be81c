// Which detections find which objects.
#pragma once

#include <span>

#include "engine/model/box.h"

namespace hone {

/// The score from which a detection counts, where nobody has chosen one.
inline constexpr float kUsualThreshold = 0.5F;

/// How well a detection covers an object, from 0 to 1: their IoU or, for a crowd, the share of the detection in it.
/// With `centres`, it is a half or more if the detection's centre lies in the object or in a cell next to the
/// object's centre, and else 0.
float coverage(const Box& found, const Box& object, bool centres);

inline constexpr int kUnmatched = -1;

/// For each detection, the surest first: the object of its class that it finds by COCO's rule, or kUnmatched.
std::vector<int> match_detections(std::span<const Box> found, std::span<const Box> truth, float least,
                                  bool centres);

enum class Mistake { Missed, False, WrongClass, BadlyPlaced };
inline constexpr int kMistakes = 4;

struct Verdict {
  int right = 0;
  /// A detection's box, or for a miss the object's. An object that got a wrong detection is not also missed.
  std::vector<std::pair<Mistake, Box>> mistakes;

  /// The F1 of this one picture.
  float merit() const;
};

/// Of the detections that score at least `threshold`.
Verdict judge_detections(const Boxes& truth, const Boxes& found, float threshold, bool centres);

}  // namespace hone
