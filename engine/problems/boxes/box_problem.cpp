#include "engine/problems/boxes/box_problem.h"

#include "engine/data/boxes.h"
#include "engine/data/text.h"
#include "engine/model/error.h"
#include "engine/problems/boxes/box_scorer.h"
#include "engine/problems/boxes/detection_loss.h"
#include "engine/problems/boxes/matching.h"
#include "engine/problems/class_outputs.h"

namespace hone {
namespace {

Objective detection_objective(const Detector& detector, const OutputSpec& spec, const Plan& plan) {
  const std::vector<int> tensors = detector.tensors();
  const std::string scores = detector.scoring == Scoring::Softmax ? "cross-entropy" : "binary cross-entropy";
  Objective objective{.output = tensors.front(),
                      .tensor = tensors.front(),
                      .weight = spec.weight,
                      .title = !detector.boxes      ? "centres: " + scores
                               : tensors.size() > 1 ? "boxes: IoU and edges"
                                                    : "boxes: IoU and edges; scores: " + scores,
                      .target_floats = kBoxFloats};
  if (tensors.size() > 1)
    objective.others = {
        {.output = tensors.back(), .tensor = tensors.back(), .title = "classes: " + scores, .joined = true}};
  if (spec.unboxed.empty()) return objective;
  objective.target_floats += 1;
  for (const int tensor : tensors) objective.target_floats += stored_floats(plan, tensor);
  return objective;
}

class BoxProblem : public Problem {
 public:
  BoxProblem(const OutputSpec& spec, const Plan& plan, Detector detector)
      : Problem(spec, plan, detection_objective(detector, spec, plan), detector.classes),
        detector_(std::move(detector)) {
    require(!lacks_anchors(detector_), "this detector does not hold its anchors. Give them with {}", keys::anchors);
    for (const int label : spec.unboxed)
      require(label >= 0 && label < detector_.classes, "there is no class {}", label);
    if (spec.max_detections > 0 && !detector_.suppresses)
      detector_.suppression.most = detector_.suppression.most_in_class = spec.max_detections;
    layers_ = {.class_heads = detector_.class_heads,
               .separable = detector_.scoring != Scoring::Softmax && !detector_.objectness,
               .features = plan.graph.operations[detector_.class_heads.front()].inputs[0]};
    for (const int tensor : detector_.tensors()) {
      const Gathering gathering = trace_heads(plan, tensor);
      layers_.heads.insert(layers_.heads.end(), gathering.heads.begin(), gathering.heads.end());
      layers_.decoding.insert(layers_.decoding.end(), gathering.tail.begin(), gathering.tail.end());
    }
    for (std::vector<int>* list : {&layers_.heads, &layers_.class_heads}) std::ranges::sort(*list);
  }

  bool has_targets_in(const Dataset& dataset) const override {
    return dataset.annotation(0) && dataset.annotation(0)->box_names;
  }

  Targets bind(const Dataset& dataset, const Edits& edits) const override {
    require(dataset.form.photos, "a detector needs photos with boxes");
    BoxedPhotos boxed = edited_boxes(dataset, edits);
    std::vector<int> outputs;
    for (const std::string& name : boxed.names) {
      outputs.push_back(output_for_class(spec_, name, classes_.size()));
      require(outputs.back() != kNone, "the data has boxes of {}, which is none of the model's classes",
              in_quotes(name));
    }
    Targets targets{.place = Targets::Place::Boxes};
    for (int sample = 0; sample < std::ssize(dataset); ++sample) {
      if (!boxed.photos[sample]) targets.unlabelled.push_back(sample);
      Boxes boxes{boxed.photos[sample].value_or(Boxes()).list, photo_frame(dataset, sample)};
      for (Box& box : boxes.list) {
        box = box.within(boxes.frame);
        box.label = outputs[box.label];
      }
      // A photo that is cropped to fit loses what lies outside.
      if (boxes.frame.clipped({}) != boxes.frame) crop_boxes(boxes.list, {});
      boxed.photos[sample] = std::move(boxes);
    }
    // The window shows photos only as a task's samples, and must show them before the first box can be drawn.
    if (targets.unlabelled.size() == dataset.size()) targets.unlabelled.clear();
    targets.values = box_samples(std::move(boxed.photos));
    return targets;
  }

  void encode(std::span<const float> annotation, std::span<float> target) const override {
    Problem::encode(annotation, target);
    if (target.size() > kBoxFloats) target[kBoxFloats] = 0;
  }

  void hold(std::span<const float> untouched, float strength, std::span<float> target) const override {
    if (target.size() == kBoxFloats) return;
    target[kBoxFloats] = strength;
    std::ranges::copy(untouched, target.begin() + kBoxFloats + 1);
  }

  std::shared_ptr<const LossFunction> loss(bool weighted) const override {
    return std::make_shared<DetectionLoss>(detector_, size(), spec_.unboxed,
                                           weighted ? spec_.class_weights : std::vector<float>());
  }

  Prediction decode(const float* values) const override { return Boxes{detector_.detect(values)}; }
  Prediction decode_target(const float* target) const override { return unpack_boxes(target); }
  std::unique_ptr<Scorer> scorer() const override { return make_box_scorer(classes_.size(), centres()); }
  std::string headline() const override { return centres() ? "f1" : "ap"; }

  /// A confident detection agrees if the other model finds it too, and is not much less sure.
  void count_agreement(const Prediction& untouched, const Prediction& tuned, OutputResult& counts) const override {
    constexpr float kLeastScore = 0.4F;
    std::vector<Box> sure = std::get<Boxes>(untouched).list;
    std::vector<Box> found = std::get<Boxes>(tuned).list;
    std::erase_if(sure, [](const Box& box) { return box.score < kUsualThreshold; });
    std::erase_if(found, [](const Box& box) { return box.score < kLeastScore; });
    for (const Box& box : sure) ++counts.classes[box.label].count;
    for (const int match : match_detections(found, sure, 0.5F, centres())) {
      if (match != kUnmatched) ++counts.classes[sure[match].label].right;
    }
  }

  std::vector<Cell> result_cells(const SampleResult& result) const override {
    const Verdict verdict = judge_detections(std::get<Boxes>(result.truth), std::get<Boxes>(result.predicted),
                                             kUsualThreshold, centres());
    std::vector<Cell> cells{{"f1", result.merit}, {"right", static_cast<float>(verdict.right)}};
    for (const char* name : {"missed", "false", "wrong_class", "badly_placed"}) {
      const auto kind = static_cast<Mistake>(cells.size() - 2);
      cells.push_back(
          {name, static_cast<float>(std::ranges::count(verdict.mistakes, kind, &std::pair<Mistake, Box>::first))});
    }
    return cells;
  }

  std::vector<std::string> metadata_labels() const override {
    std::vector<std::string> labels = classes_;
    if (detector_.scoring == Scoring::Softmax && !detector_.suppresses) labels.insert(labels.begin(), "background");
    return labels;
  }

  Habits habits(const Dataset& /*dataset*/) const override {
    return {.augmentation = {"flip", "scale", "colour"},
            .strong_augmentation = {"flip", "scale", "mosaic", "colour"}};
  }

  const DetectorLayers* layers() const override { return &layers_; }

  std::vector<int64_t> count_classes(const Targets& targets, std::span<const int> samples) const override {
    std::vector<int64_t> counts(classes_.size());
    for (const int sample : samples) {
      for (const Box& box : unpack_boxes(targets.values->at(sample).data()).list)
        counts[box.label] += box.kind == Box::Kind::Object;
    }
    return counts;
  }

 private:
  bool centres() const { return !detector_.boxes; }

  Detector detector_;
  DetectorLayers layers_;
};

/// Lets a table's values outgrow their quantized range in training, for export to calibrate anew.
void free_range(Graph& graph, const Plan& plan, int tensor) {
  Gathering gathering = trace_heads(plan, tensor);
  gathering.tail.insert(gathering.tail.end(), gathering.heads.begin(), gathering.heads.end());
  for (const int index : gathering.tail) {
    for (const int output : graph.operations[index].outputs) {
      if (graph.tensors[output].quantized()) set_real_values(graph.tensors[output], {});
    }
  }
}

}  // namespace

Detector require_detector(const Plan& plan, const std::optional<Anchors>& anchors) {
  std::optional<Detector> detector = find_detector(plan, anchors);
  if (!detector) fail("the model is no detector of a family that Hone knows: SSD, EfficientDet-Lite, YOLO or FOMO");
  return std::move(*detector);
}

std::shared_ptr<const Problem> make_box_problem(const OutputSpec& spec, const Plan& plan, int /*output*/) {
  return std::make_shared<BoxProblem>(spec, plan, require_detector(plan, spec.anchors));
}

void replace_detector_classes(Model& model, const NewHead& head) {
  constexpr int kMostDetectedClasses = 2000;
  // Few candidates show any one class, so each begins at a probability of 0.01. Where objectness or a weight
  // on centres makes up for their rarity, they begin higher.
  constexpr float kRareBias = -4.6F;
  const Detector detector = require_detector(compile(model.graph(), {}));
  require(head.outputs > 0 && head.outputs <= kMostDetectedClasses && head.kept >= 0 &&
              head.kept <= std::min(head.outputs, detector.classes),
          "a detector cannot be given {} classes; the limit is {}", head.outputs, kMostDetectedClasses);
  const bool beside_boxes = detector.scoring == Scoring::Probabilities && !detector.objectness;
  const bool higher = detector.objectness || (!detector.boxes && head.kept == 0);
  const float bias = detector.objectness && head.kept == 0 ? 0 : higher ? kRareBias / 2 : kRareBias;
  resize_classes(model.graph(), {detector.class_heads, beside_boxes ? 0 : detector.first_class(), detector.classes},
                 head.outputs, head.kept, {bias, detector.scoring == Scoring::Softmax});
}

void adapt_detector(Model& model, const OutputSpec& spec, bool trains) {
  Graph& graph = model.graph();
  if (spec.max_detections > 0) set_max_detections(graph, spec.max_detections);
  if (!trains) return;
  const Plan plan = compile(graph, {});
  const Detector detector = require_detector(plan);
  const std::vector<int> ends = graph_ends(graph);
  for (const int tensor : detector.tensors()) {
    // Programs hard-code an output's scale, and the boxes of the classes that are to be kept must stay as they are.
    const bool port = std::ranges::count(ends, tensor) > 0 && graph.tensors[tensor].quantized();
    if (!port && (tensor == detector.scores.tensor || spec.unboxed.empty())) free_range(graph, plan, tensor);
  }
}

}  // namespace hone
