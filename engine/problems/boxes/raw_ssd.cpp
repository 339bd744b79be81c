// An SSD that leaves decoding to its program, as BlazeFace and MediaPipe's other detectors do: one output of box
// codes, and one of scores.
#include <cmath>
#include <numeric>

#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/problems/boxes/detector.h"
#include "engine/settings/keys.h"

namespace hone {
namespace {

/// Higher for the output that is likelier to be the scores. Where widths do not tell, biases do: most candidates
/// show nothing, so those of the classes lie far below 0.
std::tuple<bool, bool, float> likeness_to_scores(const Plan& plan, int tensor, const std::vector<int>& heads) {
  const int columns = plan.values[tensor].shape.back();
  const int bias = plan.graph.operations[heads.front()].input(2);
  const std::vector<float> biases =
      bias != kNone && plan.values[bias].constant ? constant_values(plan, bias) : std::vector<float>(1);
  return {choose_objective(plan, {}, -1, tensor).on_logits(), columns < 4 || columns % 2 == 1,
          -std::reduce(biases.begin(), biases.end()) / static_cast<float>(biases.size())};
}

/// BlazeFace's anchors are the centres of the cells of the grids that its output joins.
std::vector<Anchor> anchors_of_grids(const Plan& plan, int output) {
  const std::vector<int> producer = producers(plan.graph);
  const int columns = plan.values[output].shape.back();
  std::vector<Anchor> anchors;
  for (std::vector<int> open{output}; !open.empty() && std::ssize(anchors) <= plan.values[output].shape[1];) {
    const Shape& shape = plan.values[open.back()].shape;
    const int index = producer[open.back()];
    open.pop_back();
    const Operation& operation = plan.graph.operations[index];
    if (operation.type == "CONCATENATION") {
      if (std::ranges::any_of(operation.inputs, [&](int one) { return plan.values[one].constant; })) return {};
      open.insert(open.end(), operation.inputs.rbegin(), operation.inputs.rend());
    } else if (plan.steps[index].view || operation.type == "QUANTIZE") {
      open.push_back(operation.inputs[0]);
    } else if (shape.size() == 4) {
      add_grid_anchors(shape[2], shape[1], shape[3] / columns, anchors);
    } else {
      return {};
    }
  }
  return anchors;
}

void use_anchors(const Anchors& given, size_t rows, Detector& detector) {
  const auto usable = [](float value) { return std::isnormal(value); };
  require(given.values.size() == 4 * rows, "there are {} anchors for the model's {} boxes. Give its own with {}",
          given.values.size() / 4, rows, keys::anchors);
  require(given.scales.size() == 4 && std::ranges::all_of(given.scales, usable),
          "the anchors have no usable scales");
  for (size_t at = 0; at < given.values.size(); at += 4) {
    const Anchor anchor{given.values[at], given.values[at + 1], given.values[at + 2], given.values[at + 3]};
    require(anchor.x > -1 && anchor.x < 2 && anchor.y > -1 && anchor.y < 2 && anchor.width > 0 && anchor.height > 0,
            "anchor {} is not a centre and a size as fractions of the input", at / 4 + 1);
    detector.anchors.push_back(anchor);
  }
  std::ranges::copy(given.scales, detector.coding.scales.begin());
  detector.coding.exponential = given.exponential;
  if (given.x_first) detector.coding.columns = {0, 1, 2, 3};
}

}  // namespace

std::optional<Detector> find_raw_ssd(const Plan& plan, const std::optional<Anchors>& anchors) {
  const std::vector<int> ends = graph_ends(plan.graph);
  std::vector<std::tuple<bool, bool, float>> likeness;
  for (size_t index = 0; ends.size() == 2 && index < ends.size(); ++index) {
    const std::vector<int> heads = trace_heads(plan, ends[index]).heads;
    const Shape& shape = plan.values[ends[index]].shape;
    if (heads.empty() || shape.size() != 3 || shape[0] != 1 || elements(shape) == 0) return std::nullopt;
    likeness.push_back(likeness_to_scores(plan, ends[index], heads));
  }
  if (likeness.empty()) return std::nullopt;
  const size_t scores = likeness[1] >= likeness[0] ? 1 : 0;
  const Shape& codes = plan.values[ends[1 - scores]].shape;
  if (codes[1] != plan.values[ends[scores]].shape[1] || codes[2] < 4 || codes[2] % 2 == 1) return std::nullopt;

  Detector detector{.family = "SSD with raw outputs",
                    .boxes = CandidateTable{ends[1 - scores], codes[2], codes[2]},
                    .landmarks = codes[2] - 4,
                    .suppression = {.most_overlap = codes[2] > 4 ? 0.3F : 0.5F},
                    .pads = codes[2] > 4};
  find_scores(plan, ends[scores], detector);
  detector.classes = detector.scores.columns - (detector.scoring == Scoring::Softmax ? 1 : 0);
  if (anchors) {
    use_anchors(*anchors, codes[1], detector);
    return detector;
  }
  if (detector.landmarks > 0) detector.anchors = anchors_of_grids(plan, ends[1 - scores]);
  if (detector.rows() != codes[1]) detector.anchors.assign(codes[1], {.width = 0, .height = 0});
  const auto width = static_cast<float>(picture_size(plan).first);
  const auto height = static_cast<float>(picture_size(plan).second);
  detector.coding = {{0, 1, 2, 3}, {width, height, width, height}, false};
  return detector;
}

}  // namespace hone
