#include "engine/problems/boxes/assignment.h"

#include <cmath>
#include <functional>

namespace hone {
namespace {

struct Contender {
  int row;
  float overlap;
  float fit;
};

bool has_centre_in(const Anchor& anchor, const Box& box) {
  return anchor.x >= box.left && anchor.x <= box.right && anchor.y >= box.top && anchor.y <= box.bottom;
}

/// The distance between the columns of the finest grid.
float finest_cell(const std::vector<Anchor>& anchors) {
  float cell = 1;
  for (size_t row = 1; row < anchors.size(); ++row) {
    if (anchors[row].y == anchors[row - 1].y && anchors[row].x > anchors[row - 1].x + 1e-4F)
      cell = std::min(cell, anchors[row].x - anchors[row - 1].x);
  }
  return cell;
}

/// The best ten of the candidates that lie in the object or, if it is smaller than a cell, next to it.
void find_contenders(const Detector& detector, const float* values, const Box& object, float cell,
                     std::vector<Contender>& contenders) {
  constexpr size_t kMost = 10;
  thread_local std::vector<float> scores;
  scores.resize(detector.classes);
  const Box near = Box::around(object.x(), object.y(), std::max(object.width(), 1.5F * cell),
                               std::max(object.height(), 1.5F * cell));
  contenders.clear();
  for (int row = 0; row < detector.rows(); ++row) {
    const Anchor& anchor = detector.anchors[row];
    if (!has_centre_in(anchor, near)) continue;
    detector.probabilities(values, row, scores);
    // Among boxes that all miss the object, the nearest anchor wins.
    const float nearness = 0.01F / (1 + std::hypot(anchor.x - object.x(), anchor.y - object.y()) / cell);
    const float overlap = std::fmax(iou(detector.box(values, row), object), nearness);
    const float cubed = overlap * overlap * overlap;
    contenders.push_back({row, overlap, std::sqrt(std::fmax(scores[object.label], 1e-6F)) * cubed * cubed});
  }
  const auto end = contenders.begin() + static_cast<ptrdiff_t>(std::min(kMost, contenders.size()));
  std::ranges::partial_sort(contenders, end, std::greater(), &Contender::fit);
  contenders.erase(end, contenders.end());
}

void assign_boxes(const Detector& detector, const float* values, const std::vector<Box>& truth,
                  std::vector<Duty>& duties) {
  thread_local std::vector<Contender> contenders;
  thread_local std::vector<float> overlaps;
  overlaps.assign(duties.size(), 0);
  const float cell = finest_cell(detector.anchors);
  for (const Box& object : truth) {
    if (object.kind != Box::Kind::Object) continue;
    find_contenders(detector, values, object, cell, contenders);
    if (contenders.empty()) continue;
    const float best_overlap = std::ranges::max(contenders, {}, &Contender::overlap).overlap;
    for (const Contender& one : contenders) {
      // A candidate that two objects want goes to the one that it overlaps more.
      if (one.overlap <= overlaps[one.row]) continue;
      overlaps[one.row] = one.overlap;
      const float weight = one.fit / contenders.front().fit;
      duties[one.row] = {object.label, object, weight * best_overlap, weight};
    }
  }
}

void assign_centres(const Detector& detector, const std::vector<Box>& truth, std::vector<Duty>& duties) {
  for (const Box& object : truth) {
    if (object.kind != Box::Kind::Object) continue;
    const auto distance = [&](const Anchor& cell) {
      return std::abs(cell.x - object.x()) + std::abs(cell.y - object.y());
    };
    duties[std::ranges::min_element(detector.anchors, {}, distance) - detector.anchors.begin()] = {object.label,
                                                                                                   object, 1, 1};
  }
}

}  // namespace

void assign_duties(const Detector& detector, const float* values, const std::vector<Box>& truth,
                   std::vector<Duty>& duties) {
  duties.assign(detector.rows(), {});
  for (const Box& region : truth) {
    for (int row = 0; region.kind != Box::Kind::Object && row < detector.rows(); ++row) {
      if (has_centre_in(detector.anchors[row], region)) duties[row].excused = region.label;
    }
  }
  detector.boxes ? assign_boxes(detector, values, truth, duties) : assign_centres(detector, truth, duties);
}

}  // namespace hone
