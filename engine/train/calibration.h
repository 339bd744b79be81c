#pragma once

#include <map>

#include "engine/kernels/bounds.h"
#include "engine/model/progress.h"
#include "engine/train/examples.h"

namespace hone {

/// All that export learns from the data about one set of weights. A run stores it, and so needs no data to export.
struct Calibration {
  using Ranges = std::map<std::pair<int, int>, Bounds>;  ///< Of activations, by subgraph and tensor.

  std::map<Precision, Ranges> ranges;  ///< Each precision is written from a graph of its own.
  std::vector<Bounds> columns;         ///< Of the input's last axis, where that holds separate features.
  std::map<Precision, std::vector<int>> float_layers;  ///< The operators that were found to be most sensitive.
  std::vector<std::vector<float>> self_test;           ///< A few samples, as the written file takes them.
};

/// The lowest and highest values that these tensors take on the examples. Each range includes 0.
std::vector<Bounds> measure_ranges(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                                   int threads, const Progress& progress);

/// The lowest and highest values of each column of a table or of short rows. Empty for other data.
std::vector<Bounds> measure_columns(const Shape& input, const Examples& examples);

}  // namespace hone
