#include "engine/problems/confidence.h"

#include <algorithm>
#include <array>

#include "engine/settings/keys.h"

namespace hone {
namespace {

std::span<const int> true_classes(const Prediction& truth) {
  if (const auto* one = std::get_if<OneClass>(&truth)) return {&one->index, 1};
  return std::get<Labels>(truth).present;
}

/// The probability of each listed class at a temperature and, last, that of any one of the others.
std::vector<double> tempered(const std::vector<Chance>& chances, size_t classes, double temperature) {
  constexpr double kLeast = 1e-30;
  const auto unlisted = static_cast<double>(classes - chances.size());
  double rest = 1;
  std::vector<double> shares;
  for (const Chance& chance : chances) {
    shares.push_back(chance.probability);
    rest -= chance.probability;
  }
  shares.push_back(unlisted > 0 ? std::min(rest / unlisted, shares.back()) : 0);
  double sum = 0;
  for (double& share : shares) sum += share = std::pow(std::max(share, kLeast), 1 / temperature);
  sum += (unlisted - 1) * shares.back();
  for (double& share : shares) share /= sum;
  return shares;
}

struct AnswerSums {
  int64_t count = 0;
  double confidence = 0;
  double right = 0;

  void add(const SampleResult& sample, double sure) {
    ++count;
    confidence += sure;
    right += sample.chances.front().index == std::get<OneClass>(sample.truth).index;
  }
  Answered means() const {
    return {count, confidence / static_cast<double>(count), right / static_cast<double>(count)};
  }
};

}  // namespace

const AtThreshold& ClassCurve::at(float threshold) const {
  return *(std::ranges::upper_bound(points, threshold, std::greater(), &AtThreshold::threshold) - 1);
}

const AtThreshold& ClassCurve::best() const {
  return *std::ranges::max_element(points, {}, [](const AtThreshold& point) { return point.counts.f1(); });
}

double ClassCurve::average_precision() const {
  double sum = points.empty() ? NAN : 0;
  for (size_t at = 1; at < points.size(); ++at)
    sum += (points[at].counts.recall() - points[at - 1].counts.recall()) * points[at].counts.precision();
  return sum;
}

double ClassCurve::roc_area() const {
  double sum = points.empty() ? NAN : 0;
  for (size_t at = 1; at < points.size(); ++at)
    sum += (points[at].false_accept_rate() - points[at - 1].false_accept_rate()) *
           (points[at].counts.recall() + points[at - 1].counts.recall()) / 2;
  return sum;
}

std::vector<ClassCurve> class_curves(std::span<const SampleResult> samples, size_t classes) {
  if (samples.empty() || samples.front().chances.empty()) return {};
  std::vector<std::vector<std::pair<float, bool>>> scores(classes);
  std::vector<int64_t> counts(classes);
  for (const SampleResult& sample : samples) {
    const std::span<const int> truth = true_classes(sample.truth);
    for (const int index : truth) ++counts[index];
    for (const auto& [index, probability] : sample.chances) {
      if (probability > 0) scores[index].emplace_back(probability, std::ranges::binary_search(truth, index));
    }
  }
  std::vector<ClassCurve> curves(classes);
  for (size_t index = 0; index < classes; ++index) {
    if (counts[index] == 0) continue;
    std::vector<AtThreshold>& points = curves[index].points;
    points = {{INFINITY, {counts[index]}, std::ssize(samples) - counts[index]}};
    std::ranges::sort(scores[index], std::greater());
    for (const auto& [probability, has_it] : scores[index]) {
      if (probability != points.back().threshold)
        points.push_back({probability, points.back().counts, points.back().others});
      ++points.back().counts.predicted;
      points.back().counts.right += has_it;
    }
    points.push_back({0, {counts[index], std::ssize(samples), counts[index]}, points.back().others});
  }
  return curves;
}

bool has_confidence(std::span<const SampleResult> samples) {
  return !samples.empty() && std::ranges::all_of(samples, [](const SampleResult& sample) {
    return std::holds_alternative<OneClass>(sample.truth) && sample.chances.size() > 1 &&
           sample.chances[0].probability > 0;
  });
}

Answered answered_from(std::span<const SampleResult> samples, float confidence) {
  AnswerSums sums;
  for (const SampleResult& sample : samples) {
    if (sample.chances.front().probability >= confidence) sums.add(sample, sample.chances.front().probability);
  }
  return sums.means();
}

Reliability measure_reliability(std::span<const SampleResult> samples, size_t classes, double temperature) {
  std::array<AnswerSums, 10> bins;
  for (const SampleResult& sample : samples) {
    const double sure = tempered(sample.chances, classes, temperature).front();
    bins[std::min(bins.size() - 1, static_cast<size_t>(sure * bins.size()))].add(sample, sure);
  }
  Reliability result;
  for (const AnswerSums& bin : bins) {
    if (bin.count > 0) result.bins.push_back(bin.means());
    result.error += std::abs(bin.confidence - bin.right) / static_cast<double>(samples.size());
  }
  return result;
}

void apply_temperature(std::span<SampleResult> samples, size_t classes, double temperature) {
  for (SampleResult& sample : samples) {
    const std::vector<double> shares = tempered(sample.chances, classes, temperature);
    for (size_t place = 0; place < sample.chances.size(); ++place)
      sample.chances[place].probability = static_cast<float>(shares[place]);
    std::get<OneClass>(sample.predicted).confidence = sample.chances.front().probability;
  }
}

double fit_temperature(std::span<const SampleResult> samples, size_t classes) {
  constexpr size_t kMostSamples = 10'000;
  const double doubt = 1 / static_cast<double>(samples.size() + 2);
  const auto likelihood = [&](double logarithm) {
    double sum = 0;
    for (size_t place = 0; place < samples.size(); place += 1 + samples.size() / kMostSamples) {
      const std::vector<Chance>& chances = samples[place].chances;
      const std::vector<double> shares = tempered(chances, classes, std::exp(logarithm));
      const auto truth = std::ranges::find(chances, std::get<OneClass>(samples[place].truth).index, &Chance::index);
      const auto log_of = [&](size_t at) { return std::log(std::max(shares[at], 1e-300)); };
      sum += (1 - doubt) * log_of(truth - chances.begin()) + doubt * log_of(truth == chances.begin() ? 1 : 0);
    }
    return sum;
  };
  // It has one peak, so a third of the range can be dropped at a time.
  double low = std::log(keys::temperature.low), high = std::log(keys::temperature.high);
  while (high - low > 2e-3) {
    const double third = (high - low) / 3;
    likelihood(low + third) > likelihood(high - third) ? high -= third : low += third;
  }
  const double best = std::exp((low + high) / 2);
  return measure_reliability(samples, classes, best).error < measure_reliability(samples, classes).error ? best : 1;
}

}  // namespace hone
