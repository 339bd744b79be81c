// On frozen features, a last layer's loss is convex. So it is solved, with a penalty on its weights that
// cross-validation chooses.
#pragma once

#include "engine/train/features.h"
#include "engine/train/tally.h"

namespace hone {

struct SolvedHead {
  std::vector<float> weights;  ///< A row for each output.
  std::vector<float> biases;
  Tally tally;            ///< On the examples.
  OutputResult held_out;  ///< Of the folds, at the chosen penalty. It has no classes if there were no folds.
};

/// Whether the problem's loss reads the plain output of the graph's head, which has one position, and the solution
/// for so many samples is affordable.
bool can_solve_head(const Graph& graph, const Problems& problems, size_t samples);

/// Minimizes `loss` over the examples, which have one problem, and Examples::turns. The first of `views` has the
/// features of the samples as they are, and any others those of augmented copies, which are only fitted.
SolvedHead solve_head(std::span<const Features> views, const Examples& examples, const LossFunction& loss,
                      const Progress& progress);

}  // namespace hone
