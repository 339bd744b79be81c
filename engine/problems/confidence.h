// What a model's probabilities are worth: at a threshold, and as a promise of being right.
#pragma once

#include <span>

#include "engine/problems/results.h"

namespace hone {

/// What follows from accepting one class wherever its probability is at least the threshold.
struct AtThreshold {
  float threshold = 0;
  ClassResult counts;
  int64_t others = 0;  ///< The samples that lack the class.

  int64_t false_accepts() const { return counts.predicted - counts.right; }
  double false_accept_rate() const { return static_cast<double>(false_accepts()) / static_cast<double>(others); }
};

struct ClassCurve {
  /// From a threshold that accepts nothing, down through each probability that occurs, to 0. Empty for a class that
  /// no sample has.
  std::vector<AtThreshold> points;

  const AtThreshold& at(float threshold) const;
  /// The point with the best F1.
  const AtThreshold& best() const;
  double average_precision() const;
  double roc_area() const;
};

/// One for each class or label, if the samples have chances. Beyond those, a probability counts as 0.
std::vector<ClassCurve> class_curves(std::span<const SampleResult> samples, size_t classes);

/// Some answers that are one class each.
struct Answered {
  int64_t count = 0;
  double confidence = NAN;  ///< Their mean.
  double accuracy = NAN;
};

/// Whether each answer is one class, with probabilities that add up. All that follows needs that.
bool has_confidence(std::span<const SampleResult> samples);

/// The answers that are left if those below this confidence count as unsure.
Answered answered_from(std::span<const SampleResult> samples, float confidence);

struct Reliability {
  std::vector<Answered> bins;  ///< By tenths of confidence, without the empty ones.
  double error = 0;            ///< The expected calibration error: the mean gap between confidence and accuracy.
};

/// As it would be with the logits divided by `temperature`.
Reliability measure_reliability(std::span<const SampleResult> samples, size_t classes, double temperature = 1);

/// Changes the answers' probabilities to what they would be then.
void apply_temperature(std::span<SampleResult> samples, size_t classes, double temperature);

/// The temperature under which the true classes are likeliest. One more wrong answer is assumed, as by Laplace's
/// rule, so that a few samples which are all right do not ask for certainty. 1 if that would not
/// lower the calibration error.
double fit_temperature(std::span<const SampleResult> samples, size_t classes);

}  // namespace hone
