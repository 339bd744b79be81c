#include "engine/problems/boxes/matching.h"

#include <cmath>

namespace hone {

float coverage(const Box& found, const Box& object, bool centres) {
  if (centres) {
    const float across = std::abs(found.x() - object.x()) / std::max(object.width() / 2, 1.5F * found.width());
    const float down = std::abs(found.y() - object.y()) / std::max(object.height() / 2, 1.5F * found.height());
    return std::max(across, down) <= 1 ? 1 - std::max(across, down) / 2 : 0;
  }
  if (object.kind != Box::Kind::Crowd) return iou(found, object);
  return found.area() > 0 ? found.clipped(object).area() / found.area() : 0;
}

std::vector<int> match_detections(std::span<const Box> found, std::span<const Box> truth, float least,
                                  bool centres) {
  std::vector<bool> taken(truth.size());
  std::vector<int> matches;
  for (const Box& box : found) {
    int match = kUnmatched;
    // An object that counts goes before one that does not, however well that is covered.
    std::pair best(false, least);
    for (int index = 0; index < std::ssize(truth); ++index) {
      if (taken[index] || truth[index].label != box.label) continue;
      const std::pair merit(truth[index].kind == Box::Kind::Object, coverage(box, truth[index], centres));
      if (merit.second < least || merit < best) continue;
      best = merit;
      match = index;
    }
    if (match != kUnmatched) taken[match] = truth[match].kind != Box::Kind::Crowd;
    matches.push_back(match);
  }
  return matches;
}

float Verdict::merit() const {
  int wrong = 0;
  for (const auto& [kind, box] : mistakes) wrong += kind == Mistake::Missed || kind == Mistake::False ? 1 : 2;
  return wrong == 0 ? 1 : static_cast<float>(2 * right) / static_cast<float>(2 * right + wrong);
}

Verdict judge_detections(const Boxes& truth, const Boxes& found, float threshold, bool centres) {
  constexpr float kEnough = 0.5F;
  constexpr float kTouching = 0.1F;
  std::vector<Box> sure;
  for (const Box& box : found.list) {
    if (box.score >= threshold) sure.push_back(box.clipped(truth.frame));
  }
  const std::vector<int> matches = match_detections(sure, truth.list, kEnough, centres);
  Verdict verdict;
  std::vector<Box> left;
  for (int index = 0; index < std::ssize(truth.list); ++index) {
    if (truth.list[index].kind != Box::Kind::Object) continue;
    std::ranges::count(matches, index) > 0 ? void(++verdict.right) : left.push_back(truth.list[index]);
  }
  for (size_t index = 0; index < sure.size(); ++index) {
    if (matches[index] != kUnmatched) continue;
    const Box& box = sure[index];
    const auto meant = std::ranges::find_if(left, [&](const Box& object) {
      return coverage(box, object, centres) >= (object.label == box.label ? kTouching : kEnough);
    });
    verdict.mistakes.emplace_back(meant == left.end()         ? Mistake::False
                                  : meant->label == box.label ? Mistake::BadlyPlaced
                                                              : Mistake::WrongClass,
                                  box);
    if (meant != left.end()) left.erase(meant);
  }
  for (const Box& object : left) verdict.mistakes.emplace_back(Mistake::Missed, object);
  return verdict;
}

}  // namespace hone
