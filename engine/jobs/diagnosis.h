// What is going wrong in a run, in plain words.
#pragma once

#include <span>

#include "engine/setup/task.h"
#include "engine/train/snapshot.h"

namespace hone {

struct Diagnosis {
  enum class Kind { Diverging, Overfitting, NearChance, DeadLayers, VanishingGradients, ExplodingGradients };
  Kind kind = Kind::Diverging;
  std::string title;           ///< As "Overfitting".
  std::string evidence;        ///< A sentence with the figures that show it.
  std::string remedy;          ///< What to try.
  std::vector<int> operators;  ///< Those that it concerns, if it is about particular layers.
};

/// Judges a run, finished or not. `statistics` are those of its latest step, and may be empty.
std::vector<Diagnosis> diagnose(const Task& task, const Curves& curves,
                                std::span<const OperatorStatistics> statistics = {});

/// For each operator, the error of its largest weight tensor in 8 bits, as a share of the weights' own norm: from
/// rounding with one symmetric scale or, for a tensor that is already quantized, the expected error of its own
/// steps. Not-a-number for an operator without weights.
std::vector<float> quantization_errors(const Plan& plan);

}  // namespace hone
