#pragma once

#include <optional>

#include "engine/data/dataset.h"
#include "engine/model/progress.h"
#include "engine/model/tensor.h"

namespace hone {

/// How a photo of other proportions is fitted to the model's input.
enum class Resize { Squash, Crop, Pad };
/// Model: grey for one channel, else RGB.
enum class Colour { Model, Rgb, Bgr, Grey };

/// Where the data is, and how to read it.
struct DataRequest {
  Path path;
  std::string targets;                 ///< A file, or a table's columns, separated by commas. May be empty.
  std::string key = "x";               ///< In an .npz, the array of samples,
  std::string target_key = "y";        ///< and that of targets.
  std::vector<std::string> features;   ///< A table's input columns. Empty: `preferred`, or the other numeric ones.
  std::vector<std::string> preferred;  ///< Where `features` is empty, these serve if the table has them all.
  std::string group;                   ///< A table's column that names the recording or subject of each row.
  int window = 0;                      ///< Rows in a sample. 0: what the model's input implies.
  int stride = 0;                      ///< Rows between windows. 0: half a window.
  std::optional<char> decimal;         ///< A table's decimal mark, where the file leaves it in doubt.
  Resize resize = Resize::Squash;
  Colour colour = Colour::Model;
  size_t cache_bytes = size_t{512} << 20;  ///< For decoded photos.
};

/// One sample of what the model takes and gives, as declared in its file.
struct DataShapes {
  Shape input;
  DataType input_type = DataType::Float32;
  Shape output;
  DataType output_type = DataType::Float32;
  bool channels_first = false;  ///< Whether photos are to be delivered as channels x height x width.
};

/// Opens photos, a table or arrays. Inputs have as many values as `shapes.input`, in its order; data that does not
/// fit is refused with both shapes. Targets are returned as found, in any shape.
Dataset open_dataset(const DataRequest& request, const DataShapes& shapes, const Progress& progress = {});

/// A hash of the samples, targets and class names, in order.
uint64_t fingerprint(const Dataset& dataset);

}  // namespace hone
