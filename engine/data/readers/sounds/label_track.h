// The labels that Audacity exports: a line for each, with its start and end in seconds and its text.
#pragma once

#include <string>
#include <vector>

#include "engine/model/bytes.h"

namespace hone {

struct TrackLabel {
  int line = 0;
  double start = 0;
  double end = 0;  ///< Equal to the start for a label at a point.
  std::string text;
};

/// Empty for text of another kind, such as a transcript. Throws, with the line, for one that is only partly labels.
std::vector<TrackLabel> parse_label_track(const Bytes& file);

}  // namespace hone
