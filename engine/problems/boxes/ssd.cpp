// SSD, SSDLite and EfficientDet-Lite, which end in TFLite_Detection_PostProcess. That operator says all.
#include "engine/plan/passes.h"
#include "engine/problems/boxes/detector.h"

namespace hone {

std::optional<Detector> find_ssd(const Plan& plan) {
  const std::vector<Operation>& operations = plan.graph.operations;
  const auto last = std::ranges::find(operations, kDetectionOperator, &Operation::type);
  if (last == operations.end() || plan.steps[last - operations.begin()].support == Support::None ||
      !plan.values[last->inputs[2]].constant || trace_heads(plan, last->inputs[0]).heads.empty())
    return std::nullopt;
  const DetectionOptions options = read_detection_options(*last);
  const int columns = plan.values[last->inputs[0]].shape.back();
  Detector detector{.family = "SSD",
                    .anchors = read_detection_anchors(constant_values(plan, last->inputs[2])),
                    .boxes = CandidateTable{last->inputs[0], columns, columns},
                    .coding = options.coding,
                    .classes = options.classes,
                    .suppression = options.suppression,
                    .suppresses = true};
  find_scores(plan, last->inputs[1], detector);
  // Without an activation of its own, the operator compares logits with its threshold.
  if (detector.scores.tensor == last->inputs[1])
    detector.suppression.least_score = 1 / (1 + std::exp(-detector.suppression.least_score));
  if (detector.scoring == Scoring::Softmax && detector.first_class() != 1) return std::nullopt;
  return detector;
}

}  // namespace hone
