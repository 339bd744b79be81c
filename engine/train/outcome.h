#pragma once

#include <functional>

#include "engine/model/graph.h"
#include "engine/problems/results.h"
#include "engine/train/snapshot.h"

namespace hone {

class Backend;

using Observer = std::function<void(Snapshot)>;

enum class Ending { Finished, Stopped, Diverged };

struct Outcome {
  Ending ending = Ending::Finished;
  std::string message;  ///< After diverging: which operator first gave a value that is not a number.
  Graph graph;          ///< With the weights that were kept, as float32.
  int kept_epoch = 0;
  Curves curves;
  std::vector<SampleResult> out_of_fold;  ///< The kept epoch's answers, if the run was cross-validated.
  Score kept_score;                       ///< Its score, unless that is only on training samples.

  const Backend* backend = nullptr;  ///< That trained last. Null: the processor.

  std::string describe_kept() const {
    return kept_epoch ? "the weights of epoch " + std::to_string(kept_epoch) : "the weights from before training";
  }
};

}  // namespace hone
