#include "engine/ops/suppression.h"

#include <functional>
#include <numeric>

namespace hone {
namespace {

template <class ScoreOf>
std::vector<int> surviving_rows(const Suppression& rule, std::span<const Box> candidates, int most,
                                const ScoreOf& score_of) {
  std::vector<int> order;
  for (int row = 0; row < std::ssize(candidates); ++row) {
    if (score_of(row) >= rule.least_score) order.push_back(row);
  }
  std::ranges::stable_sort(order, std::greater(), score_of);
  std::vector<int> kept;
  for (const int row : order) {
    if (std::ssize(kept) == most) break;
    const auto covers = [&](int other) { return iou(candidates[row], candidates[other]) > rule.most_overlap; };
    if (std::ranges::none_of(kept, covers)) kept.push_back(row);
  }
  return kept;
}

}  // namespace

std::vector<Box> suppress(const Suppression& rule, std::span<const Box> candidates, std::span<const float> scores) {
  const size_t classes = scores.size() / candidates.size();
  std::vector<Box> found;
  const auto add = [&](int row, int label) {
    found.push_back(candidates[row]);
    found.back().label = label;
    found.back().score = scores[row * classes + label];
  };
  if (rule.by_class) {
    // LiteRT puts the later class first among equal scores.
    for (int label = static_cast<int>(classes) - 1; label >= 0; --label) {
      const auto score_of = [&](int row) { return scores[row * classes + label]; };
      for (const int row : surviving_rows(rule, candidates, std::min(rule.most, rule.most_in_class), score_of))
        add(row, label);
    }
    std::ranges::stable_sort(found, std::greater(), &Box::score);
    found.resize(std::min<size_t>(found.size(), rule.most));
    return found;
  }
  std::vector<float> best;
  for (size_t row = 0; row < candidates.size(); ++row)
    best.push_back(std::ranges::max(scores.subspan(row * classes, classes)));
  std::vector<int> labels(classes);
  for (const int row : surviving_rows(rule, candidates, rule.most, [&](int one) { return best[one]; })) {
    std::iota(labels.begin(), labels.end(), 0);
    std::ranges::stable_sort(labels, std::greater(), [&](int label) { return scores[row * classes + label]; });
    for (const int label : std::span(labels).first(std::min<size_t>(classes, rule.labels))) add(row, label);
  }
  return found;
}

}  // namespace hone
