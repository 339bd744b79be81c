// TFLite_Detection_PostProcess, the custom operator that ends an SSD: it decodes boxes and suppresses overlaps.
#pragma once

#include <array>

#include "engine/model/graph.h"
#include "engine/ops/suppression.h"

namespace hone {

inline constexpr std::string_view kDetectionOperator = "TFLite_Detection_PostProcess";
inline constexpr int kMostDetections = 10'000;

struct Anchor {
  float x = 0;
  float y = 0;
  float width = 1;
  float height = 1;
};

/// How four of a detector's values change an anchor into a box. All arrays go x, y, width, height.
struct BoxCoding {
  std::array<int, 4> columns{1, 0, 3, 2};
  std::array<float, 4> scales{10, 10, 5, 5};  ///< Each value is divided by its own.
  bool exponential = true;                    ///< Whether a size is the logarithm of its ratio to the anchor's.

  /// `step` is the distance between the row's columns.
  Box decode(const Anchor& anchor, const float* row, int64_t step = 1) const;
};

struct DetectionOptions {
  int classes = 0;
  BoxCoding coding;
  Suppression suppression;
};

/// Throws a clause if they are damaged or impossible.
DetectionOptions read_detection_options(const Operation& operation);

/// Changes one whole number among the options, and keeps the others.
void set_detection_option(Operation& operation, std::string_view key, int value);

/// From the operator's third input, whose rows go y, x, height, width.
std::vector<Anchor> read_detection_anchors(std::span<const float> values);

}  // namespace hone
