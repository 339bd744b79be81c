#include "engine/problems/boxes/box_scorer.h"

#include <bitset>
#include <functional>
#include <numeric>

#include "engine/problems/boxes/matching.h"

namespace hone {
namespace {

constexpr int kOverlapLevels = 10;  ///< IoU 0.50, 0.55 ... 0.95.
constexpr int kRecallPoints = 101;
constexpr int kMostOfClass = 100;  ///< Detections in a picture that count.

struct Judged {
  float score;
  int label;
  std::bitset<kOverlapLevels> hit;
  std::bitset<kOverlapLevels> ignored;
};

/// The best precision at each recall from 0 to 1 or any higher one. `all` is sorted by score.
std::vector<float> precision_curve(const std::vector<Judged>& all, int level, int64_t objects) {
  std::vector<float> curve(kRecallPoints);
  double hits = 0;
  double seen = 0;
  int reached = 0;
  for (const Judged& one : all) {
    if (one.ignored[level]) continue;
    ++seen;
    hits += one.hit[level];
    while (reached + 1 < kRecallPoints && (reached + 1) * 0.01 <= hits / static_cast<double>(objects)) ++reached;
    curve[reached] = std::max(curve[reached], static_cast<float>(hits / seen));
  }
  for (int point = kRecallPoints - 2; point >= 0; --point) curve[point] = std::max(curve[point], curve[point + 1]);
  return curve;
}

class BoxScorer : public Scorer {
 public:
  BoxScorer(size_t classes, bool centres) : centres_(centres), levels_(centres ? 1 : kOverlapLevels) {
    result_.classes.resize(classes);
  }

  float add(const Prediction& truth, const Prediction& predicted) override {
    const auto& wanted = std::get<Boxes>(truth);
    for (const Box& object : wanted.list) result_.classes[object.label].count += object.kind == Box::Kind::Object;
    std::vector<Box> found;
    std::map<int, int> counts;
    for (const Box& box : std::get<Boxes>(predicted).list) {
      if (++counts[box.label] <= kMostOfClass) found.push_back(box.clipped(wanted.frame));
    }
    std::ranges::stable_sort(found, std::greater(), &Box::score);
    const size_t first = judged_.size();
    for (const Box& box : found) judged_.push_back({box.score, box.label});
    for (int level = 0; level < levels_; ++level) {
      const std::vector<int> matches =
          match_detections(found, wanted.list, static_cast<float>(0.5 + 0.05 * level), centres_);
      for (size_t index = 0; index < found.size(); ++index) {
        if (matches[index] == kUnmatched) continue;
        Judged& one = judged_[first + index];
        (wanted.list[matches[index]].kind == Box::Kind::Object ? one.hit : one.ignored).set(level);
      }
    }
    return judge_detections(wanted, std::get<Boxes>(predicted), kUsualThreshold, centres_).merit();
  }

  OutputResult finish() override {
    // Data that boxes only some classes cannot tell whether a detection of another is right.
    std::erase_if(judged_, [&](const Judged& one) { return result_.classes[one.label].count == 0; });
    std::ranges::stable_sort(judged_, std::greater(), &Judged::score);
    measure_precisions();
    const float threshold = best_threshold();
    const ClassResult all = count_from(centres_ ? kUsualThreshold : threshold);
    std::vector<Metric>& metrics = result_.score.metrics;
    if (!centres_) {
      metrics = {{"ap", mean_over(result_.classes, &ClassResult::ap)},
                 {"ap50", mean_over(result_.classes, &ClassResult::ap50)}};
    }
    metrics.insert(
        metrics.end(),
        {{"f1", all.f1()}, {"precision", all.precision()}, {"recall", all.recall()}, {"threshold", threshold}});
    return std::move(result_);
  }

 private:
  void measure_precisions() {
    std::vector<std::vector<Judged>> by_class(result_.classes.size());
    for (const Judged& one : judged_) by_class[one.label].push_back(one);
    for (size_t label = 0; label < by_class.size(); ++label) {
      ClassResult& result = result_.classes[label];
      for (int level = 0; result.count > 0 && level < levels_; ++level) {
        const std::vector<float> curve = precision_curve(by_class[label], level, result.count);
        result.precisions.push_back(std::reduce(curve.begin(), curve.end(), 0.0) / kRecallPoints);
        if (level == 0) result.curve = curve;
      }
    }
  }

  /// The one with the best mean F1 of the classes, so that a rare class counts like a common one.
  float best_threshold() const {
    std::vector<ClassResult> classes;
    for (const ClassResult& one : result_.classes) classes.push_back({one.count});
    float threshold = kUsualThreshold;
    double sum = 0;
    double best = 0;
    for (size_t index = 0; index < judged_.size(); ++index) {
      const Judged& one = judged_[index];
      ClassResult& own = classes[one.label];
      sum -= own.f1();
      own.predicted += !one.ignored[0];
      own.right += one.hit[0];
      sum += own.f1();
      if (sum <= best || (index + 1 < judged_.size() && judged_[index + 1].score == one.score)) continue;
      best = sum;
      threshold = one.score;
    }
    return threshold;
  }

  /// Fills in each class's counts, and returns their sums.
  ClassResult count_from(float threshold) {
    for (const Judged& one : judged_) {
      if (one.score < threshold) break;
      result_.classes[one.label].predicted += !one.ignored[0];
      result_.classes[one.label].right += one.hit[0];
    }
    return sum_of(result_.classes);
  }

  bool centres_;
  int levels_;
  std::vector<Judged> judged_;
  OutputResult result_;
};

}  // namespace

std::unique_ptr<Scorer> make_box_scorer(size_t classes, bool centres) {
  return std::make_unique<BoxScorer>(classes, centres);
}

}  // namespace hone
