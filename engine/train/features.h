#pragma once

#include "engine/model/progress.h"
#include "engine/train/examples.h"
#include "engine/train/machine.h"

namespace hone {

/// What a model's last layer receives for some samples of a dataset.
struct Features {
  int64_t width = 0;
  std::vector<float> values;
  std::vector<int64_t> starts;  ///< In `values`, by index in the dataset. kNone for a sample that has none.
  Arithmetic arithmetic = Arithmetic::Float;
  bool pooled = false;  ///< Whether the samples are clips, each with the mean of its windows.
  std::shared_ptr<const Dataset> dataset;

  bool covers(const Examples& examples) const;
  std::span<const float> of(int sample) const { return std::span(values).subspan(starts[sample], width); }
};

/// The input of the graph's head or, where it has none, its first output.
int feature_tensor(const Graph& graph);

/// Whether the features of so many samples are few enough to be kept in memory.
bool features_fit(const Graph& graph, size_t samples);

/// How frozen layers run in a stage with this arithmetic: those that are stored in 8 bits, as their runtime will.
Arithmetic frozen_arithmetic(const Graph& graph, const Machine& machine, Arithmetic arithmetic);

/// With `random`, of augmented samples.
Features measure_features(const Graph& graph, const Examples& examples, const Machine& machine,
                          const Progress& progress, Arithmetic arithmetic = Arithmetic::Float,
                          const std::optional<Random>& random = {});

}  // namespace hone
