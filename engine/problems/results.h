// What scoring finds, sample by sample and class by class.
#pragma once

#include <map>

#include "engine/problems/prediction.h"
#include "engine/problems/score.h"

namespace hone {

struct SampleResult {
  int sample = 0;  ///< Its index in the dataset.
  float loss = 0;
  /// The problem's headline metric for this sample alone, from 0 for all wrong to 1 for all right. Not-a-number
  /// where answers are neither right nor wrong.
  float merit = NAN;
  Prediction truth;  ///< Both are abridged().
  Prediction predicted;
};

/// Counts of samples, or of pixels, for one class or label. A share of nothing is not a number.
struct ClassResult {
  int64_t count = 0;      ///< Those that have it.
  int64_t predicted = 0;  ///< Those that were said to have it.
  int64_t right = 0;      ///< Those that have it, and were said to.

  bool occurs() const { return count + predicted > 0; }
  double precision() const { return share(right, predicted); }
  double recall() const { return share(right, count); }
  double f1() const { return share(2 * right, count + predicted); }
  double iou() const { return share(right, count + predicted - right); }

 private:
  static double share(int64_t part, int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : NAN;
  }
};

/// The mean of a measure over the classes for which it is a number.
double mean_over(const std::vector<ClassResult>& classes, double (ClassResult::*measure)() const);

/// The results of one output of the model.
struct OutputResult {
  Score score;
  std::vector<ClassResult> classes;  ///< By class or label. Empty for values.
  /// By true class, then predicted class; a pair that never occurs is left out. Empty unless each answer is one
  /// class.
  std::map<std::pair<int, int>, int64_t> confusion;
  std::vector<SampleResult> samples;  ///< Empty unless they were asked for.

  /// Adds to `classes`, which must have room, and to `confusion`.
  void count(int truth, int predicted, int64_t times = 1);
  int64_t confused(int truth, int predicted) const;
};

}  // namespace hone
