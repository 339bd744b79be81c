// What a model that does not state its input range gives away about it.
#pragma once

#include "engine/setup/steps.h"

namespace hone {

/// What pixel 0 and pixel 255 become, or the lowest and the highest of some values.
using Range = std::pair<float, float>;

struct RangeGuess {
  Normalization normalization;
  std::string reason;
  bool sure = true;
};

/// Whether both ends differ by at most a fiftieth of the width.
bool nearly_same(Range one, Range other);

/// Whether it is nearly one of those that apps give their models.
bool is_usual(Range range);

/// The lowest and highest values of the examples, or of many of them, before normalization.
Range span_of_values(const Examples& examples);

/// Chooses among 0..1, -1..1 and 0..255, by trying them on the untouched model and by its first layer's weights.
RangeGuess guess_input_range(const Task& task, const KnownNames& names);

/// For an input that is quantized to `calibrated`. A converter took that range from its own few photos, which may
/// have held neither black nor white.
RangeGuess guess_calibrated_range(const Task& task, const KnownNames& names, Range calibrated);

}  // namespace hone
