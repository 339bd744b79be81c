// FOMO: a softmax for each cell of a coarse grid, with the background first. It finds centres, and no sizes.
#include "engine/problems/boxes/detector.h"

namespace hone {

std::optional<Detector> find_fomo(const Plan& plan) {
  const std::vector<int> ends = graph_ends(plan.graph);
  const Shape grid = ends.size() == 1 ? plan.values[ends.front()].shape : Shape();
  const int width = picture_size(plan).first;
  if (grid.size() != 4 || grid[0] != 1 || grid[1] < 2 || grid[2] < 2 || grid[3] < 2 || 2 * grid[2] > width)
    return std::nullopt;
  // A coarse segmenter looks the same, but seldom has cells of just FOMO's eight pixels.
  Detector detector{.family = "FOMO",
                    .classes = grid[3] - 1,
                    .suppression = {.most_overlap = 0},
                    .distinct = 8 * grid[2] == width};
  find_scores(plan, ends.front(), detector);
  if (detector.scoring != Scoring::Softmax) return std::nullopt;
  add_grid_anchors(grid[2], grid[1], 1, detector.anchors);
  for (Anchor& anchor : detector.anchors) {
    anchor.width = 1 / static_cast<float>(grid[2]);
    anchor.height = 1 / static_cast<float>(grid[1]);
  }
  return detector;
}

}  // namespace hone
