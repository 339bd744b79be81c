// A model answers a clip many times: for each window, or in each call. Those answers become one.
#pragma once

#include <span>

#include "engine/plan/plan.h"

namespace hone {

/// The outputs of a plan over one clip.
struct Course {
  std::span<const float> values;  ///< A row for each window or call.
  int64_t width = 0;
  double step_seconds = 0;  ///< From one row to the next.
  double seconds = 0;       ///< Of the clip. 0 if the sample is no sound.
  int smoothing = 1;        ///< How many rows in turn the firmware averages.

  int64_t rows() const { return std::ssize(values) / width; }
  /// The first output's first value, averaged over each run of `smoothing` rows. A logit becomes a probability
  /// first.
  std::vector<float> smoothed(bool logit) const;
};

/// One row of the plan's outputs: the mean of all or, with `peak`, of the run in which the first is highest. Logits
/// are averaged as the probabilities that the graph makes of them.
class Pooling {
 public:
  Pooling(const Plan& plan, bool peak);
  void operator()(const Course& course, std::span<float> row) const;

 private:
  enum class Kind { Plain, Softmax, Sigmoid };
  struct Part {
    int64_t size = 0;
    Kind kind = Kind::Plain;
    float beta = 1;
  };

  std::vector<Part> parts_;
  bool peak_;
};

}  // namespace hone
