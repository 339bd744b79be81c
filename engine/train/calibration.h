#pragma once

#include <map>

#include "engine/kernels/bounds.h"
#include "engine/model/progress.h"
#include "engine/train/examples.h"

namespace hone {

/// All that export learns from the data about one set of weights. A run stores it, and so needs no data to export.
struct Calibration {
  /// The ranges of activations, by tensor index. Each precision is written from a graph of its own.
  std::map<Precision, std::map<int, Bounds>> ranges;
  std::vector<std::vector<float>> self_test;  ///< A few samples, as the written file takes them.
};

/// The lowest and highest values that these tensors take on the examples. Each range includes 0.
std::vector<Bounds> measure_ranges(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                                   int threads, const Progress& progress);

}  // namespace hone
