#pragma once

#include "engine/problems/problem.h"

namespace hone {

/// COCO's average precision or, for a detector of `centres`, F1. Both also propose a threshold for the scores.
std::unique_ptr<Scorer> make_box_scorer(size_t classes, bool centres);

}  // namespace hone
