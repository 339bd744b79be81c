#pragma once

#include <optional>

#include "engine/data/augment.h"
#include "engine/data/dataset.h"

namespace hone {

/// What turns stored values into the model's input: value x scale + offset, for each channel or feature.
struct Normalization {
  std::vector<float> scale;  ///< Empty: values are used as they are.
  std::vector<float> offset;
  int64_t run = 1;  ///< How many consecutive values share a channel.
};

/// Takes pixel 0 to the first number, and pixel 255 to the second.
Normalization from_range(std::pair<float, float> range);
void normalize(const Normalization& normalization, std::span<float> values);

/// Samples of a dataset, as the model receives them, with targets in the model's terms.
struct Examples {
  std::shared_ptr<const Dataset> dataset;
  std::vector<int> indices;  ///< Which samples of the dataset.
  /// For each sample of the dataset, the output index of its class. Empty unless a sample has exactly one class.
  std::vector<int> classes;
  std::shared_ptr<const Samples> targets;  ///< In the shape of the model's output. Null when there are none.
  Normalization normalization;
  PictureLayout picture;      ///< All zero unless the samples are pictures.
  int features = 1;           ///< For a signal, the values of one moment.
  bool reconstructs = false;  ///< Whether the target is the input as the model receives it, and `targets` is null.
  Augmentation augmentation;

  size_t size() const { return indices.size(); }
  /// At most so many of them, drawn the same way each time.
  Examples some(size_t most) const;
  /// The dataset's sample `index`, augmented if `random` is given, before normalization: pictures are 0 to 255.
  void read_plain(int index, const std::optional<Random>& random, std::span<float> values) const;
  /// The same, normalized: exactly what the model receives.
  void read(int index, const std::optional<Random>& random, std::span<float> values) const;
};

}  // namespace hone
