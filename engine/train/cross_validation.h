// With few samples, the recipe first runs once for each fold, without that fold's samples and scored on them. The
// run itself then trains on all samples, and each of its epochs has the score that the same epoch had in the folds.
#pragma once

#include "engine/train/evaluation.h"
#include "engine/train/training.h"

namespace hone {

/// The training that holds one fold out, and validates on it.
Training without_fold(const Training& training, int fold);

/// The evaluation that these answers make, of samples that each have one class.
Evaluation pool_answers(const Problem& problem, std::vector<SampleResult> answers);

}  // namespace hone
