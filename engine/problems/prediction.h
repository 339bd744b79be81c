// What a model's output means for one sample. A sample's target is given in the same terms.
#pragma once

#include <variant>
#include <vector>

#include "engine/model/box.h"
#include "engine/model/shape.h"

namespace hone {

struct OneClass {
  int index = 0;
  float confidence = 1;              ///< The probability of that class.
  std::vector<float> probabilities;  ///< Of every class. Empty for a target.
  float seconds = 0;                 ///< How long a trigger listened, if it heard a clip.
  std::vector<float>
      repeats;  ///< For each time after the first that it would fire, the cutoff below which it does.
};

/// Of two classes, the probability of the second.
inline float share_of_second(const OneClass& answer) {
  return answer.index == 1 ? answer.confidence : 1 - answer.confidence;
}

/// Any number of labels may hold at once.
struct Labels {
  /// Indices into the output, ascending. Where the output has one position, each is a label.
  std::vector<int> present;
  std::vector<float> probabilities;  ///< Of every label. Empty for a target.
};

struct Values {
  std::vector<float> values;
};

/// A class for each pixel of a picture, or for each position of a sequence.
struct Mask {
  Shape shape;               ///< Without dimensions of 1.
  std::vector<int> classes;  ///< Row by row. In a target, kNone marks a pixel without a class.
};

using Prediction = std::variant<OneClass, Labels, Values, Mask, Boxes>;

/// Small enough to keep for every sample: without probabilities and pixels, and with at most 32 values or 4,096
/// labels.
Prediction abridged(const Prediction& prediction);

struct Chance {
  int index = 0;  ///< Of a class or a label.
  float probability = 0;
};

/// The 16 likeliest classes or labels, the likeliest first, and any further labels of 1% or more. Empty for other
/// kinds of answer.
std::vector<Chance> likeliest(const Prediction& prediction);

}  // namespace hone
