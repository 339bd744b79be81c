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
  std::vector<Chance> chances;  ///< The likeliest() of the answer.
};

/// Counts of samples, pixels or objects, for one class or label. A share of nothing is not a number.
struct ClassResult {
  int64_t count = 0;      ///< Those that have it.
  int64_t predicted = 0;  ///< Those that were said to have it.
  int64_t right = 0;      ///< Those that have it, and were said to.

  /// For boxes that occur: the average precision at each overlap that counts, from the lowest,
  std::vector<double> precisions;
  std::vector<float> curve;  ///< and at the lowest the precision for recalls of 0, 0.01 ... 1.

  double ap50() const { return precisions.empty() ? NAN : precisions.front(); }
  double ap() const;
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

/// The counts of all together.
ClassResult sum_of(const std::vector<ClassResult>& classes);

/// The mean of a measure over the classes for which it is a number.
double mean_over(const std::vector<ClassResult>& classes, double (ClassResult::*measure)() const);

/// What a trigger does if it fires above a score.
struct AtCutoff {
  double cutoff = 0;
  double recall = 0;
  double false_accept_rate = 0;       ///< The share of the other samples that pass.
  double false_accepts_per_hour = 0;  ///< Of those samples, if they are clips.
};

/// As "it hears 95.0% and accepts 0.3% of the others, or 12 in an hour of them".
std::string describe_cutoff(const AtCutoff& at);

/// For how many samples `after` has a better answer than `before`, and for how many a worse one.
std::pair<int, int> count_changes(const std::vector<SampleResult>& before, const std::vector<SampleResult>& after);

/// The results of one output of the model.
struct OutputResult {
  Score score;
  std::vector<ClassResult> classes;  ///< By class or label. Empty for values.
  /// By true class, then predicted class; a pair that never occurs is left out. Empty unless each answer is one
  /// class.
  std::map<std::pair<int, int>, int64_t> confusion;
  std::vector<AtCutoff> cutoffs;      ///< For a trigger: 0.01, 0.02 ... 0.99.
  double other_hours = 0;             ///< For how long it heard what it must not fire for.
  std::vector<SampleResult> samples;  ///< Empty unless they were asked for.

  /// Adds to `classes`, which must have room, and to `confusion`.
  void count(int truth, int predicted, int64_t times = 1);
  int64_t confused(int truth, int predicted) const;
};

}  // namespace hone
