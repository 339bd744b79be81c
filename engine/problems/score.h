#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace hone {

struct Metric {
  std::string name;  ///< As in JSON: "accuracy", "mean_iou".
  double value = NAN;
};

/// How good a model is on a set of samples, each counted once. Not-a-number stands for "not measured".
struct Score {
  double loss = NAN;
  std::vector<Metric> metrics;  ///< Those that the problem measures.

  /// The metric of that name, or the loss for "loss".
  double operator[](std::string_view name) const;
  double accuracy() const { return (*this)["accuracy"]; }
  bool measured() const { return !std::isnan(loss); }
};

/// A score of only these two. An accuracy that is not a number is left out.
Score score_of(double loss, double accuracy);

/// Whether `score` has the higher value of the metric or, where that is equal or is "loss", the lower loss. Any
/// score beats one that was not measured.
bool beats(const Score& score, const Score& other, std::string_view metric);

/// For people: "mean IoU" for "mean_iou".
std::string metric_title(std::string_view name);

/// As "accuracy 0.750".
std::string describe_metric(const Metric& metric);

/// The loss, any accuracy and the `headline` metric, measured on so many samples. An accuracy that is the headline
/// gets its interval, and also the mean recall where uneven classes set the two apart.
std::string describe_score(const Score& score, std::string_view headline, size_t samples);

/// Wilson's 95% interval for a share of so many trials.
std::pair<double, double> confidence_interval(double share, double trials);

}  // namespace hone
