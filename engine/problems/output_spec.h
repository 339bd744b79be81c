#pragma once

#include <map>
#include <optional>

#include "engine/format/anchors.h"
#include "engine/model/fields.h"
#include "engine/model/tensor.h"
#include "engine/settings/choices.h"

namespace hone {

/// A last layer that the model's file does not have.
struct NewHead {
  int outputs = 0;
  int kept = 0;        ///< How many of them, from the first, keep the old head's weights.
  bool added = false;  ///< True if it is appended to a feature extractor, and false if it replaces a head.
  HONE_FIELDS(outputs, kept, added)

  bool operator==(const NewHead&) const = default;
};

/// All that was decided about one output of the model. With the model, it is enough to make the Problem again.
struct OutputSpec {
  std::string problem;  ///< The name of a ProblemKind.
  int index = 0;        ///< Among the tensors that losses can attach to, and so among the data's annotations.
  std::optional<NewHead> new_head;

  std::vector<std::string> names;  ///< Of its classes or labels, in output order. Empty if they have only numbers.
  /// The output of each class of the data, by its name there. A class number is its own name.
  std::map<std::string, int> class_outputs;
  bool one_channel = false;   ///< For masks: each value is a pixel's choice between two classes.
  bool reconstructs = false;  ///< For values: the target is the input as the model receives it.

  Loss loss = Loss::MeanSquared;
  int class_axis = -1;  ///< In the output's shape for the batch.
  float label_smoothing = 0;
  float weight = 1;                  ///< Of its loss, in the sum over the outputs.
  std::vector<float> class_weights;  ///< For training, by class or label. Empty: all 1.

  // For sound: the outputs that get made-up samples, since the data has none for them.
  int silence = kNone;
  int unknown = kNone;

  double cutoff = 0;  ///< For a trigger, in whole hundredths. 0: scoring proposes one.

  // For boxes.
  std::optional<Anchors> anchors;  ///< Where the graph holds none.
  int max_detections = 0;          ///< 0: the model's own limit.
  std::vector<int> unboxed;        ///< The model's classes that the data says nothing of, and that are to be kept.
  HONE_FIELDS(problem, index, new_head, names, class_outputs, one_channel, reconstructs, loss, class_axis,
              label_smoothing, weight, class_weights, anchors, max_detections, unboxed, silence, unknown, cutoff)
};

}  // namespace hone
