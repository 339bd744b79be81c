// What a model that does not state its input range gives away about it.
#pragma once

#include "engine/project/task.h"

namespace hone {

struct RangeGuess {
  float low = 0;
  float high = 1;
  std::string reason;
  bool sure = false;
};

/// Chooses among 0..1, -1..1 and 0..255, by trying them on the untouched model and by its first layer's weights.
RangeGuess guess_input_range(const Task& task, const std::vector<std::string>& labels);

/// The untouched model's logits for each sample.
std::vector<std::vector<float>> sample_logits(const Task& task, const Examples& examples);

}  // namespace hone
