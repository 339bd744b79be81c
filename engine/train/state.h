#pragma once

#include "engine/problems/results.h"
#include "engine/train/optimizer.h"
#include "engine/train/tally.h"

namespace hone {

/// A run between two steps: enough to carry on to the same bits. The order of the data and its augmentation follow
/// from the recipe's seed and the epoch.
struct TrainState {
  int stage = 0;
  int stage_epoch = 0;     ///< Epochs finished in this stage.
  int64_t epoch_step = 0;  ///< Steps taken in the epoch under way.
  int epoch = 0;           ///< Epochs finished.
  int64_t step = 0;
  double seconds = 0;
  Tally tally;  ///< Of the epoch under way.
  std::optional<float> steered_rate;
  std::optional<std::vector<int>> steered_trainable;
  Graph current;
  Moments moments;
  Graph kept;  ///< The best epoch's weights, or the last one's.
  int kept_epoch = 0;
  Score kept_score;
  int stale_epochs = 0;  ///< In this stage, since its best.
  Score stage_best;
  Curves curves;
  /// For each epoch of a cross-validated run, every sample's answer from the fold that held it out.
  std::vector<std::vector<SampleResult>> out_of_fold;
};

/// The out-of-fold answers of the kept epoch. Empty if it has none.
inline std::vector<SampleResult> kept_answers(const TrainState& state) {
  return state.kept_epoch < std::ssize(state.out_of_fold) ? state.out_of_fold[state.kept_epoch]
                                                          : std::vector<SampleResult>();
}

inline Score kept_validation(const TrainState& state) {
  return state.kept_epoch < std::ssize(state.curves.epochs) ? state.curves.epochs[state.kept_epoch].validation
                                                            : Score();
}

}  // namespace hone
