// A classifier's last layer, whose channels are the classes.
#pragma once

#include <optional>

#include "engine/model/model.h"

namespace hone {

struct Head {
  int operation = kNone;  ///< A dense layer or a convolution.
  std::vector<int> tail;  ///< The operators from there to the output, in order. Each keeps the classes apart.
  int classes = 0;
};

/// None for a feature extractor.
std::optional<Head> find_head(const Graph& graph);

/// Gives the head `classes` outputs, with the shapes after it. The first `kept` keep their weights. The others
/// start from the mean of those, or from zero. The head and its tail become float32.
void resize_head(Model& model, const Head& head, int classes, int kept);

/// Ends the first output in a new dense layer of zeros and a SOFTMAX. The output keeps its name.
void add_head(Model& model, int classes);

}  // namespace hone
