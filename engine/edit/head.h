// A classifier's last layer, whose channels are the classes.
#pragma once

#include <optional>

#include "engine/model/model.h"
#include "engine/plan/plan.h"

namespace hone {

inline constexpr int kMostClasses = 100'000;

struct Head {
  int operation = kNone;  ///< A dense layer or a convolution.
  std::vector<int> tail;  ///< The operators from there to the output, in order. Each keeps the classes apart.
  int classes = 0;
};

/// None for a feature extractor.
std::optional<Head> find_head(const Graph& graph);

/// Whether a tensor's values come from dense or convolutional layers without an activation, through operators that
/// only move, pool or scale them. Logits do, and most features do not.
bool ends_in_linear_layer(const Plan& plan, int tensor);

/// Gives the head `classes` outputs, with the shapes after it. The first `kept` keep their weights. The others
/// start from the mean of those, or from zero. The head and its tail become float32.
void resize_head(Model& model, const Head& head, int classes, int kept);

/// Ends the first output in a new dense layer of zeros and a SOFTMAX. The output keeps its name.
void add_head(Model& model, int classes);

}  // namespace hone
