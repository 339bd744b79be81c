// The samples in two dimensions, by what a model makes of them.
#pragma once

#include "engine/setup/setup.h"

namespace hone {

inline constexpr size_t kMostMapped = 5000;

struct MapPlace {
  int sample = 0;
  bool validates = false;  ///< Whether it is of the task's validation examples.
  float x = 0;             ///< Both from 0 to 1.
  float y = 0;
};

/// Of the task's training and validation samples, or of kMostMapped of them. `graph` has the weights. The features
/// are what its last layer receives, or a detector's of each place, averaged over the picture.
std::vector<MapPlace> map_samples(const Task& task, const Graph& graph, const Progress& progress = {});

/// Writes a CSV file with each sample's name, class and place.
Remarks write_map(const Settings& settings, const Path& output, const Progress& progress = {});

}  // namespace hone
