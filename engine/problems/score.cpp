#include "engine/problems/score.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

namespace hone {

double Score::operator[](std::string_view name) const {
  if (name == "loss") return loss;
  const auto found = std::ranges::find(metrics, name, &Metric::name);
  return found == metrics.end() ? NAN : found->value;
}

Score score_of(double loss, double accuracy) {
  return std::isnan(accuracy) ? Score{loss} : Score{loss, {{"accuracy", accuracy}}};
}

bool beats(const Score& score, const Score& other, std::string_view metric) {
  if (!other.measured()) return true;
  if (metric != "loss" && (score[metric] > other[metric] || score[metric] < other[metric]))
    return score[metric] > other[metric];
  return score.loss < other.loss;
}

bool has_uneven_classes(const Score& score) { return std::abs(score["mean_recall"] - score.accuracy()) > 0.01; }

std::string metric_title(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kInitials{
      {"ap", "AP"}, {"ap50", "AP50"}, {"f1", "F1"}, {"iou", "IoU"}, {"mae", "MAE"}, {"r2", "R²"}};
  const size_t gap = name.find('_');
  if (gap != name.npos) return metric_title(name.substr(0, gap)) + " " + metric_title(name.substr(gap + 1));
  return std::string(kInitials.contains(name) ? kInitials.at(name) : name);
}

std::string describe_metric(const Metric& metric) {
  return metric_title(metric.name) + (std::abs(metric.value) >= 0.01 || metric.value == 0
                                          ? fmt::format(" {:.3f}", metric.value)
                                          : fmt::format(" {:.3g}", metric.value));
}

std::string describe_basis(Basis basis, size_t samples) {
  const std::string count = samples > 0 ? std::to_string(samples) : "its";
  if (basis == Basis::OutOfFold) return count + " samples, each out of fold";
  return count +
         (basis == Basis::Training ? " training samples, which says little of new data" : " validation samples");
}

std::string describe_score(const Score& score, std::string_view headline, size_t samples, bool all_metrics) {
  std::string text = fmt::format("loss {:.4g}", score.loss);
  for (const Metric& metric : score.metrics) {
    const bool uneven = headline == "accuracy" && metric.name == "mean_recall" && has_uneven_classes(score);
    if (all_metrics || metric.name == "accuracy" || metric.name == "agreement" || metric.name == headline ||
        metric.name == "ap50" || uneven)
      text += ", " + describe_metric(metric);
    if (metric.name == "accuracy" && headline == "accuracy" && samples > 0)
      text += " " + describe_interval(metric.value, samples);
  }
  return text;
}

std::string describe_interval(double share, size_t trials) {
  const auto [low, high] = confidence_interval(share, static_cast<double>(trials));
  return fmt::format("(95% interval {:.3f} to {:.3f})", low, high);
}

std::pair<double, double> confidence_interval(double share, double trials) {
  constexpr double kZ = 1.959963985;
  const double extra = kZ * kZ / trials;
  const double half = kZ * std::sqrt((share * (1 - share) + extra / 4) / trials);
  return {std::max(0.0, (share + extra / 2 - half) / (1 + extra)),
          std::min(1.0, (share + extra / 2 + half) / (1 + extra))};
}

}  // namespace hone
