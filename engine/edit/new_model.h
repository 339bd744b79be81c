#pragma once

#include "engine/model/model.h"

namespace hone {

struct Blueprint {
  enum class Kind { Dense, Convolutional };
  enum class Ending { Softmax, None };
  Kind kind = Kind::Dense;
  /// One sample, without a batch. For a convolutional model: height x width x channels, or length x features.
  Shape input;
  int outputs = 1;
  Ending ending = Ending::Softmax;
  int width = 0;  ///< Units in a hidden layer, or channels after the first convolution. 0: 64 and 16.
  uint64_t seed = 0;
};

/// Two hidden dense layers, or a convolution and two residual blocks, with random weights.
Model new_model(const Blueprint& blueprint);

/// Whether the model is as new_model() made it.
bool untrained(const Model& model);
void mark_trained(Model& model);

}  // namespace hone
