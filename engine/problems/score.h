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

/// Which samples a run's score is from.
enum class Basis { Training, Validation, OutOfFold };
constexpr std::string_view names_of(Basis) { return "training|validation|out-of-fold"; }

/// As "150 validation samples". A count of 0 is one that is not known.
std::string describe_basis(Basis basis, size_t samples);

/// A score of only these two. An accuracy that is not a number is left out.
Score score_of(double loss, double accuracy);

/// Whether `score` has the higher value of the metric or, where that is equal or is "loss", the lower loss. Any
/// score beats one that was not measured.
bool beats(const Score& score, const Score& other, std::string_view metric);

/// Whether the classes are so uneven that the mean recall and the accuracy differ.
bool has_uneven_classes(const Score& score);

/// For people: "mean IoU" for "mean_iou".
std::string metric_title(std::string_view name);

/// As "accuracy 0.750".
std::string describe_metric(const Metric& metric);

/// The loss, any accuracy and the `headline` metric, measured on so many samples. An accuracy that is the headline
/// gets its interval, and also the mean recall where uneven classes set the two apart. Of 0 samples, there is no
/// interval.
std::string describe_score(const Score& score, std::string_view headline, size_t samples, bool all_metrics = false);

/// As "(95% interval 0.775 to 0.844)".
std::string describe_interval(double share, size_t trials);

/// Wilson's 95% interval for a share of so many trials.
std::pair<double, double> confidence_interval(double share, double trials);

}  // namespace hone
