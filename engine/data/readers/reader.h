// The seam between the user's files and samples. docs/architecture.md shows how to add a reader.
#pragma once

#include <set>

#include "engine/data/readers/folder.h"
#include "engine/model/progress.h"
#include "engine/model/tensor.h"
#include "engine/settings/decisions.h"

namespace hone {

/// An input or an output of the model, as its file declares it.
struct ModelPort {
  Shape shape;
  DataType type = DataType::Float32;
  Quantization quantization;
  std::vector<std::string> names;  ///< In a signature, and then its tensor's.
};

/// What a model shows of the sound that it takes.
struct SoundEvidence {
  Settings recorded;            ///< The front end that its metadata states.
  int rate = 0;                 ///< The sample rate there, or 0.
  bool holds_spectrum = false;  ///< Whether its graph computes one.
  Shape call;                   ///< For a streaming model, whose input is then a whole window: that of one call.
  std::optional<Path> backgrounds;  ///< The user's noises, for data that trains.
};

/// Where the data is, what it must fit, and how to read it.
struct DataRequest {
  Path path;
  std::string targets;  ///< A file, or a table's columns, separated by commas. May be empty.
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  Settings settings;
  bool detects = false;  ///< Whether the model may be a detector. Only then are boxes looked for.
  SoundEvidence sound;
  /// A table's input columns where the settings name none, provided that it has them all.
  std::vector<std::string> preferred_features;
  std::vector<std::string> preferred_readers;  ///< Asked before the others.
  std::set<std::string> known_classes;     ///< Folded. A cell that names one, such as "NA", is no missing value.
  size_t cache_bytes = size_t{512} << 20;  ///< For decoded samples.
  /// Whether a JPEG is decoded at an eighth of its size where that leaves 1.5 times the model's, and not only 3
  /// times.
  bool coarse_photos = false;

  const Shape& input() const { return inputs.front().shape; }
  const Shape& output() const { return outputs.front().shape; }
};

/// One reading of one path.
struct Reading {
  DataRequest request;
  std::vector<Listed> files;  ///< All that a folder holds. Empty for a file.
  /// A reader takes its settings from here, so that those which it does not obey are refused, and so that a run
  /// stores the values that it chose.
  Decisions decisions;
  Progress progress;
};

struct Reader {
  std::string_view name;  ///< Runs store it.
  bool (*knows)(const Reading& reading);
  /// Each input has as many values as the model's inputs, in their order. Throws, with both shapes, for data that
  /// does not fit. Annotations are returned as found, in any shape.
  Dataset (*read)(Reading& reading);
};

/// Reads the path with the first reader that knows it, and then any separate file of targets.
Dataset open_dataset(const DataRequest& request, const Progress& progress = {});

}  // namespace hone
