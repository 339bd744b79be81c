// Circle+: training settings inside a model, as Samsung's onert reads them.
#pragma once

#include <optional>

#include "engine/model/model.h"

namespace hone {

/// A number that is 0 is not given.
struct CirclePlus {
  bool adam = false;
  float learning_rate = 0;
  bool cross_entropy = false;  ///< Otherwise mean squared error.
  bool from_logits = false;
  bool sum = false;
  int epochs = 0;
  int batch = 0;
  std::vector<int> trainable;
};

/// None if the model has no such settings, or they are damaged.
std::optional<CirclePlus> read_circle_plus(const Model& model);
/// The metadata entry.
NamedBytes write_circle_plus(const CirclePlus& settings);

}  // namespace hone
