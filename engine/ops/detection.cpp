#include "engine/ops/detection.h"

#include <cmath>

#include "engine/model/error.h"
#include "engine/ops/custom_options.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

class Detection : public Meaning {
 public:
  explicit Detection(const Node& node) : Meaning(node), options_(read_detection_options(node.operation)) {
    const Shape& codes = node.shape(0, 3);
    const Shape& scores = node.shape(1, 3);
    const int background = scores[2] - options_.classes;
    require(codes[0] == 1 && codes[1] > 0 && codes[2] >= 4 && scores[0] == 1 && scores[1] == codes[1] &&
                (background == 0 || background == 1) && node.shape(2, 2) == Shape{codes[1], 4},
            "its boxes {}, scores {} and anchors do not fit its {} classes", to_string(codes), to_string(scores),
            options_.classes);
    rows_ = codes[1];
    const int places = options_.suppression.most * options_.suppression.labels;
    traits_.shapes = {{1, places, 4}, {1, places}, {1, places}, {1}};
    node.demands.work = static_cast<double>(node.size(1)) * options_.suppression.most;
  }

 protected:
  DetectionOptions options_;
  int rows_ = 0;
};

/// Unlike other kernels it allocates, since no training step runs it.
class DetectionKernel : public KernelOf<Detection> {
 public:
  using KernelOf::KernelOf;

 private:
  std::vector<Box> detect(const Call& call, int sample) const {
    const Port& codes = call.inputs[0];
    const Port& table = call.inputs[1];
    const auto anchors = read_detection_anchors({call.inputs[2].at(sample), size_t{4} * rows_});
    std::vector<Box> candidates;
    std::vector<float> scores;
    for (int row = 0; row < rows_; ++row) {
      candidates.push_back(options_.coding.decode(anchors[row], codes.at(sample) + row * (codes.size / rows_)));
      const float* end = table.at(sample) + (row + 1) * (table.size / rows_);
      scores.insert(scores.end(), end - options_.classes, end);
    }
    return suppress(options_.suppression, candidates, scores);
  }

  void forward(const Call& call) const override {
    const Suppression& rule = options_.suppression;
    const size_t each = rule.by_class ? 1 : std::min(rule.labels, options_.classes);
    const size_t room = rule.by_class ? 1 : rule.labels;
    for (int sample = 0; sample < call.samples; ++sample) {
      for (const Port& output : call.outputs) std::fill_n(output.at(sample), output.size, 0.0F);
      const std::vector<Box> found = detect(call, sample);
      for (size_t index = 0; index < found.size(); ++index) {
        const Box& box = found[index];
        const size_t place = index / each * room + index % each;
        std::ranges::copy(std::array{box.top, box.left, box.bottom, box.right},
                          call.outputs[0].at(sample) + 4 * place);
        call.outputs[1].at(sample)[place] = static_cast<float>(box.label);
        call.outputs[2].at(sample)[place] = box.score;
      }
      const size_t count = found.size() / each;
      *call.outputs[3].at(sample) = static_cast<float>(count);
    }
  }
};

}  // namespace

Box BoxCoding::decode(const Anchor& anchor, const float* row, int64_t step) const {
  constexpr float kLargestExponent = 20;
  const auto value = [&](int which) { return row[columns.at(which) * step] / scales.at(which); };
  const auto size = [&](int which) {
    return exponential ? std::exp(std::min(value(which), kLargestExponent)) : value(which);
  };
  return Box::around(anchor.x + anchor.width * value(0), anchor.y + anchor.height * value(1),
                     anchor.width * size(2), anchor.height * size(3));
}

DetectionOptions read_detection_options(const Operation& operation) {
  std::vector<uint8_t> bytes;
  const flexbuffers::Map map = option_map(operation, bytes);
  const auto count = [&](const char* key, int most) { return whole_option(map, key, 1, most); };
  DetectionOptions options{.classes = count("num_classes", kMaxElements)};
  options.coding.scales = {map["x_scale"].AsFloat(), map["y_scale"].AsFloat(), map["w_scale"].AsFloat(),
                           map["h_scale"].AsFloat()};
  require(std::ranges::all_of(options.coding.scales, [](float scale) { return std::isnormal(scale); }),
          "its options lack a scale");
  Suppression& rule = options.suppression;
  rule = {.least_score = map["nms_score_threshold"].AsFloat(),
          .most_overlap = map["nms_iou_threshold"].AsFloat(),
          .most = count("max_detections", kMostDetections),
          .by_class = map["use_regular_nms"].AsBool(),
          .labels = count("max_classes_per_detection", kMostDetections)};
  if (rule.by_class && !map["detections_per_class"].IsNull())
    rule.most_in_class = count("detections_per_class", kMaxElements);
  return options;
}

void set_detection_option(Operation& operation, std::string_view key, int value) {
  std::vector<uint8_t> bytes;
  const flexbuffers::Map map = option_map(operation, bytes);
  const std::string changed(key);
  if (map[changed].AsInt64() == value) return;
  flexbuffers::Builder builder;
  builder.Map([&] {
    builder.Int(changed.c_str(), value);
    for (size_t index = 0; index < map.size(); ++index) {
      const char* name = map.Keys()[index].AsKey();
      const flexbuffers::Reference old = map.Values()[index];
      if (name == key) continue;
      if (old.IsBool()) builder.Bool(name, old.AsBool());
      if (old.IsIntOrUint()) builder.Int(name, old.AsInt64());
      if (old.IsFloat()) builder.Double(name, old.AsDouble());
      if (old.IsString()) builder.String(name, old.AsString().str());
    }
  });
  builder.Finish();
  operation.custom_options = Bytes(builder.GetBuffer());
}

std::vector<Anchor> read_detection_anchors(std::span<const float> values) {
  std::vector<Anchor> anchors;
  for (size_t at = 0; at + 4 <= values.size(); at += 4)
    anchors.push_back({values[at + 1], values[at], values[at + 3], values[at + 2]});
  return anchors;
}

Operators detection_operators() {
  return {{kDetectionOperator, implement<Detection, DetectionKernel>(), Category::Other, OutputScale::FloatOnly,
           Support::Forward}};
}

}  // namespace hone
