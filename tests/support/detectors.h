// A small detector of each family, with random weights, and photos for them to learn from.
#pragma once

#include "engine/model/model.h"
#include "engine/model/path.h"
#include "engine/ops/suppression.h"

namespace hone::testing {

inline constexpr int kDetectorSide = 32;

/// "shared" is an SSD whose grids share their heads, as EfficientDet's do, and that has no background column. "raw"
/// is an SSD without post-processing, and "blaze" one with landmarks.
inline const std::vector<std::string> kDetectorFamilies{"ssd",    "shared", "raw", "blaze",
                                                        "yolov5", "yolov8", "fomo"};

/// Takes 32x32 pixels from 0 to 1.
Model build_detector(const std::string& family, int classes);

/// x, y, width and height of each anchor of the SSDs.
std::vector<float> detector_anchors();
/// The same as a CSV file.
std::string anchor_table();

/// Appends TFLite_Detection_PostProcess on codes, scores and anchors, and returns its outputs.
std::vector<int> add_post_processing(Graph& graph, const std::vector<int>& inputs, int classes,
                                     const Suppression& rule);

/// Grey photos of 64x48 pixels, each with up to two boxes in a Pascal VOC file. An object's class is its colour:
/// "red", "green" or "blue".
Path write_boxed_photos(const Path& folder, const std::vector<std::string>& classes, int count, uint64_t seed = 1);

}  // namespace hone::testing
