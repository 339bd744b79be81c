#pragma once

#include <string>
#include <vector>

#include "engine/train/snapshot.h"

namespace hone {

struct SampleResult {
  int sample = 0;  ///< Its index in the dataset.
  float loss = 0;
  /// For a classifier with one answer a sample, the classes and the probability given to the predicted one.
  int truth = -1;
  int predicted = -1;
  float confidence = 0;
  /// For regression, the first output and its target.
  float value = 0;
  float target = 0;
};

struct ClassResult {
  int64_t count = 0;
  double precision = NAN;  ///< Not-a-number for a class that was never predicted.
  double recall = NAN;
};

struct Evaluation {
  std::vector<SampleResult> samples;
  Score score;
  /// For a classifier; otherwise empty or not-a-number.
  std::vector<std::vector<int64_t>> confusion;  ///< By true class, then predicted class.
  std::vector<ClassResult> classes;
  double accuracy_low = NAN;  ///< Wilson's 95% interval.
  double accuracy_high = NAN;
  double mean_iou = NAN;  ///< Intersection over union, over the classes that occur or are predicted.
                          /// For regression.
  double mean_absolute_error = NAN;
  double r_squared = NAN;
};

}  // namespace hone
