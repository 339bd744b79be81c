#include "tests/support/detectors.h"

#include <flatbuffers/flexbuffers.h>
#include <fmt/format.h>

#include <QImage>
#include <numeric>

#include "engine/format/file.h"
#include "engine/ops/detection.h"
#include "tests/support/models.h"

namespace hone::testing {
namespace {

constexpr int kChannels = 16;
constexpr std::array kGrids{8, 4};

class DetectorNet : public Net {
 public:
  explicit DetectorNet(int classes) : Net({1, kDetectorSide, kDetectorSide, 3}), classes_(classes) {
    halve();
    for (size_t level = 0; level < kGrids.size(); ++level) {
      halve();
      features_.push_back(convolution(kChannels, 3, "RELU").last);
    }
  }

  std::vector<int> ssd(const std::string& family) {
    const int columns = classes_ + (family == "ssd" ? 1 : 0);
    const int codes = gather(family == "blaze" ? 8 : 4, 0, family == "shared");
    const int logits = gather(columns, -4, family == "shared");
    if (family == "raw" || family == "blaze") return {codes, logits};
    std::vector<float> anchors = detector_anchors();
    for (size_t at = 0; at < anchors.size(); at += 2) std::swap(anchors[at], anchors[at + 1]);
    const int table = constant({shape(codes)[1], 4}, anchors);
    return add_post_processing(graph(), {codes, apply("LOGISTIC", {logits}), table}, classes_,
                               {.least_score = 1e-8F, .most = 10, .by_class = family == "shared"});
  }

  /// As Ultralytics' exporter writes it, in fractions.
  int yolov5() {
    std::vector<int> parts;
    for (size_t level = 0; level < kGrids.size(); ++level) {
      const int grid = kGrids.at(level);
      last = head(level, 2 * (5 + classes_), 0);
      const int rows = reshape({1, grid * grid, 2, 5 + classes_})
                           .then("TRANSPOSE", {integers({0, 2, 1, 3})})
                           .then("LOGISTIC")
                           .last;
      const int moved = with("MUL", slice(rows, 3, 0, 2), {1}, {2.0F / static_cast<float>(grid)});
      const int centres = with("ADD", moved, {1, 1, grid * grid, 2}, cells(grid, -0.5F));
      const int root = slice(rows, 3, 2, 4);
      const int sizes =
          with("MUL", apply("MUL", {root, root}, make_options("MulOptions")), {1, 2, 1, 1}, {0.8F, 1.6F});
      last = join({centres, sizes, slice(rows, 3, 4, 5 + classes_)}, 3);
      parts.push_back(reshape({1, -1, 5 + classes_}).last);
    }
    return join(parts, 1);
  }

  /// In pixels. Each edge's distance from the cell is the mean of a softmax over four bins.
  int yolov8() {
    constexpr int kBins = 4;
    std::vector<int> parts;
    std::vector<float> centres;
    std::vector<float> strides;
    for (size_t level = 0; level < kGrids.size(); ++level) {
      const int grid = kGrids.at(level);
      const int boxes = head(level, 4 * kBins, 0);
      last = join({boxes, head(level, classes_, -4)}, 3);
      parts.push_back(then("TRANSPOSE", {integers({0, 3, 1, 2})}).reshape({1, 4 * kBins + classes_, -1}).last);
      std::ranges::copy(cells(grid, 0.5F), std::back_inserter(centres));
      strides.insert(strides.end(), size_t{1} * grid * grid, 1 / static_cast<float>(grid));
    }
    const int all = join(parts, 2);
    const auto rows = static_cast<int>(strides.size());
    last = slice(all, 1, 0, 4 * kBins);
    reshape({1, 4, kBins, rows}).then("TRANSPOSE", {integers({0, 1, 3, 2})}).softmax();
    then("CONV_2D", {constant({1, 1, 1, kBins}, {0, 1, 2, 3}), constant({1}, {0})}, stride(1, "NONE"));
    const int distances = with("MUL", reshape({1, 4, rows}).last, {1, 1, rows}, strides);
    const int before = slice(distances, 1, 0, 2);
    const int after = slice(distances, 1, 2, 4);
    const int offsets = with("MUL", apply("SUB", {after, before}, make_options("SubOptions")), {1}, {0.5F});
    std::vector<float> planes;
    for (size_t at = 0; at < centres.size(); ++at) planes.push_back(centres[at % rows * 2 + at / rows]);
    const int boxes = join(
        {with("ADD", offsets, {1, 2, rows}, planes), apply("ADD", {before, after}, make_options("AddOptions"))}, 1);
    const int pixels = with("MUL", boxes, {1}, {kDetectorSide});
    return join({pixels, apply("LOGISTIC", {slice(all, 1, 4 * kBins, 4 * kBins + classes_)})}, 1);
  }

  int fomo() { return Builder::softmax(head(1, classes_ + 1, 0)); }

 private:
  static Options stride(int step, const char* activation) {
    return make_options("Conv2DOptions",
                        {{"stride_h", step}, {"stride_w", step}, {"fused_activation_function", activation}});
  }

  /// x and y of each cell of a grid, as fractions.
  static std::vector<float> cells(int grid, float offset) {
    std::vector<float> values;
    for (int cell = 0; cell < grid * grid; ++cell) {
      for (const int place : {cell % grid, cell / grid})
        values.push_back((static_cast<float>(place) + offset) / static_cast<float>(grid));
    }
    return values;
  }

  void halve() {
    then("CONV_2D", {weights({kChannels, 3, 3, shape(last).back()}), weights({kChannels})}, stride(2, "RELU"));
  }

  int head(size_t level, int channels, float bias, int filter = kNone) {
    if (filter == kNone) filter = weights({channels, 1, 1, kChannels});
    return apply("CONV_2D", {features_[level], filter, constant({channels}, std::vector<float>(channels, bias))},
                 stride(1, "NONE"));
  }

  int gather(int columns, float bias, bool shared) {
    const int filter = shared ? weights({2 * columns, 1, 1, kChannels}) : kNone;
    const int sizes = integers({1, -1, columns});
    std::vector<int> parts;
    for (size_t level = 0; level < kGrids.size(); ++level)
      parts.push_back(apply("RESHAPE", {head(level, 2 * columns, bias, filter), sizes}));
    return join(parts, 1);
  }

  int join(const std::vector<int>& parts, int axis) {
    return apply("CONCATENATION", parts, make_options("ConcatenationOptions", {{"axis", axis}}));
  }

  int slice(int tensor, int axis, int begin, int end) {
    std::vector<int> begins(shape(tensor).size());
    std::vector<int> ends = shape(tensor);
    begins[axis] = begin;
    ends[axis] = end;
    return apply("STRIDED_SLICE",
                 {tensor, integers(begins), integers(ends), integers(std::vector<int>(ends.size(), 1))},
                 make_options("StridedSliceOptions"));
  }

  int with(const std::string& type, int tensor, const Shape& sizes, const std::vector<float>& values) {
    return apply(type, {tensor, constant(sizes, values)},
                 make_options(type == "ADD" ? "AddOptions" : "MulOptions"));
  }

  int classes_;
  std::vector<int> features_;
};

}  // namespace

Model build_detector(const std::string& family, int classes) {
  DetectorNet net(classes);
  const std::vector<int> outputs = family == "yolov5"   ? std::vector{net.yolov5()}
                                   : family == "yolov8" ? std::vector{net.yolov8()}
                                   : family == "fomo"   ? std::vector{net.fomo()}
                                                        : net.ssd(family);
  Model model = net.model();
  model.graph().outputs = outputs;
  return model;
}

std::vector<float> detector_anchors() {
  std::vector<float> values;
  for (const int grid : kGrids) {
    const float cell = 1 / static_cast<float>(grid);
    for (int index = 0; index < 2 * grid * grid; ++index) {
      const std::div_t place = std::div(index / 2, grid);
      values.insert(values.end(),
                    {(static_cast<float>(place.rem) + 0.5F) * cell, (static_cast<float>(place.quot) + 0.5F) * cell,
                     1.5F * cell, index % 2 == 0 ? 1.5F * cell : 2.5F * cell});
    }
  }
  return values;
}

std::string anchor_table() {
  const std::vector<float> anchors = detector_anchors();
  std::string table;
  for (size_t at = 0; at < anchors.size(); ++at)
    table += fmt::format("{}{}", anchors[at], at % 4 == 3 ? '\n' : ',');
  return table;
}

std::vector<int> add_post_processing(Graph& graph, const std::vector<int>& inputs, int classes,
                                     const Suppression& rule) {
  flexbuffers::Builder options;
  options.Map([&] {
    options.Int("num_classes", classes);
    options.Int("max_detections", rule.most);
    options.Int("max_classes_per_detection", rule.labels);
    options.Int("detections_per_class", rule.most_in_class);
    options.Bool("use_regular_nms", rule.by_class);
    options.Float("nms_score_threshold", rule.least_score);
    options.Float("nms_iou_threshold", rule.most_overlap);
    for (const char* name : {"x_scale", "y_scale"}) options.Float(name, 10);
    for (const char* name : {"w_scale", "h_scale"}) options.Float(name, 5);
  });
  options.Finish();
  const int places = rule.most * rule.labels;
  std::vector<int> outputs;
  for (const Shape& shape : std::vector<Shape>{{1, places, 4}, {1, places}, {1, places}, {1}})
    outputs.push_back(graph.add({.name = fmt::format("detections_{}", outputs.size()), .shape = shape}));
  graph.operations.push_back({.type = std::string(kDetectionOperator),
                              .inputs = inputs,
                              .outputs = outputs,
                              .custom = true,
                              .custom_options = Bytes(options.GetBuffer())});
  return outputs;
}

Path write_boxed_photos(const Path& folder, const std::vector<std::string>& classes, int count, uint64_t seed) {
  Random random(seed);
  create_directories(folder);
  for (int index = 0; index < count; ++index) {
    QImage image(64, 48, QImage::Format_RGB32);
    image.fill(qRgb(90 + index, 100, 110));
    std::string objects;
    for (int half = index % 3 == 0 ? 1 : 0; half < 2; ++half) {
      const std::string& name = classes[random.next() % classes.size()];
      const int width = random.integer(14, 24);
      const int height = random.integer(14, 24);
      const QRect place(32 * half + random.integer(0, 30 - width), random.integer(0, 48 - height), width, height);
      for (int pixel = 0; pixel < width * height; ++pixel)
        image.setPixelColor(place.topLeft() + QPoint(pixel % width, pixel / width),
                            QColor(QString::fromStdString(name)));
      objects += fmt::format(
          "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></"
          "object>\n",
          name, place.left() + 1, place.top() + 1, place.right() + 1, place.bottom() + 1);
    }
    image.save(QString::fromStdString((folder / fmt::format("{}.png", index)).string()));
    write_file(folder / fmt::format("{}.xml", index), to_bytes("<annotation>\n" + objects + "</annotation>\n"));
  }
  return folder;
}

}  // namespace hone::testing
