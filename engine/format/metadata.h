// TFLite metadata: the TFLITE_METADATA entry of a model, and the attached files that it names.
#pragma once

#include <vector>

#include "engine/format/anchors.h"
#include "engine/model/model.h"

namespace hone {

/// What a model says of its first input, and of its first output or a detector's classes.
struct Description {
  /// The input is (value - mean) / deviation. Each has one number, or one for every channel.
  std::vector<float> mean, deviation;
  Bytes labels;         ///< The output's class names, one a line.
  int sample_rate = 0;  ///< Of an input that is a waveform. It is written only with new labels.
  bool sound = false;   ///< For writing: whether the input is made from sound, and so is no picture.

  bool operator==(const Description&) const = default;
};

/// Empty where the model does not say, or its metadata is damaged.
Description read_description(const Model& model);

std::optional<Anchors> read_anchor_metadata(const Model& model);

/// Updates what is not empty in `description` and keeps the rest, creating metadata if the model has none that is
/// sound. Labels that differ from the old ones also remove their translations and the score calibration.
void write_description(Model& model, const Description& description);

/// A score calibration maps the outputs of particular weights to probabilities, so training outdates it.
bool has_score_calibration(const Model& model);
void drop_score_calibration(Model& model);

/// Brings the bounds of the first input's stored values up to date with its type.
void describe_stored_input(Model& model);

}  // namespace hone
