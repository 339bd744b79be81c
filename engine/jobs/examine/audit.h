// Finds the samples of a classifier's data that are worth a second look.
#pragma once

#include "engine/setup/task.h"

namespace hone {

struct Suspect {
  int sample = 0;  ///< Its index in the dataset.
  int given = 0;   ///< Both are outputs of the task's model.
  int suggested = 0;
  float doubt = 0;  ///< By how much the other samples favour the suggested class, up to about 1.
};

struct Audit {
  std::vector<Suspect> suspects;             ///< The likeliest first. The last ones have a doubt below 0.
  std::vector<std::vector<int>> duplicates;  ///< Sets of samples that are the same, or for photos all but.
  std::vector<int> outliers;                 ///< Samples that are far from all others, the farthest first.
};

/// Of all samples of the task's training data that are not excluded, also those that validate. Each is judged by
/// the others alone, on the frozen model's features. Throws unless each sample has one class.
Audit audit(const Task& task, const Progress& progress = {});

}  // namespace hone
