// Boxes as a dataset's annotation, and the user's edits of them.
#pragma once

#include "engine/data/dataset.h"
#include "engine/model/box.h"

namespace hone {

inline constexpr int kMostBoxes = 1000;  ///< In one picture.

/// The description in a COCO file of Hone's own detections, which is never taken for a photo's annotation.
inline constexpr const char* kPredictionsTitle = "Detections by Hone";

/// One picture's boxes as a sample: their number, the frame, and for each its edges, its label and its kind. So all
/// zeros are a picture without objects.
inline constexpr int kBoxFloats = 5 + 6 * kMostBoxes;
void pack_boxes(const Boxes& boxes, std::span<float> values);
Boxes unpack_boxes(const float* values);

/// The boxes of all of a dataset's photos, as fractions of each.
struct BoxedPhotos {
  std::vector<std::string> names;            ///< Of the labels.
  std::vector<std::optional<Boxes>> photos;  ///< None for one that nobody has labelled yet.

  /// The label of that name, which is added if it is new.
  int label_of(const std::string& name);
  /// Leaves only the names that a box has, in natural order, with one spelling each.
  void tidy_names(std::vector<std::string>& notes);
};

std::shared_ptr<const Samples> box_samples(std::vector<std::optional<Boxes>> photos);
Annotation annotate_boxes(BoxedPhotos boxed);

/// What the dataset's annotation says, or the user's edit of a photo if there is one. Throws for an edit that is no
/// list of boxes.
BoxedPhotos edited_boxes(const Dataset& dataset, const Edits& edits);

/// The edit that gives a photo these boxes, as `[["cat",0.1,0.2,0.5,0.9]]`: left, top, right and bottom.
std::string boxes_as_edit(std::span<const Box> boxes, const std::vector<std::string>& names);

/// Where a sample's photo lies in the model's input.
Box photo_frame(const Dataset& dataset, size_t sample);

/// Cuts boxes to a window. One that loses most of itself becomes difficult, and one that loses nearly all goes.
void crop_boxes(std::vector<Box>& boxes, const Box& window);

}  // namespace hone
