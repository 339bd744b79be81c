// YOLO with the decoding in the graph: v5's [1, N, 5 + C], and v8's [1, 4 + C, N]. Each exporter spells that
// decoding with other operators, so Hone does not read it. It trains through it, and learns the rest by running it
// once.
#include <cmath>

#include "engine/backends/executor.h"
#include "engine/problems/boxes/detector.h"

namespace hone {
namespace {

const Shape& head_shape(const Plan& plan, int head) {
  return plan.values[plan.graph.operations[head].outputs[0]].shape;
}

/// v8 has two heads for each grid, and joins that of the classes after that of the boxes. Empty for v5, which has
/// one.
std::vector<int> separate_class_heads(const Plan& plan, const std::vector<int>& heads) {
  std::map<Shape, std::vector<int>> by_grid;
  for (const int head : heads) by_grid[{head_shape(plan, head)[1], head_shape(plan, head)[2]}].push_back(head);
  std::vector<int> found;
  for (const auto& [grid, own] : by_grid) {
    if (own.size() != 2) return {};
    found.push_back(own.back());
  }
  return found;
}

/// Fills in the heads and the tables, and returns the number of candidates. 0 if the heads do not add up to the
/// output.
int find_yolo_layout(const Plan& plan, int output, const std::vector<int>& heads, Detector& detector) {
  const Shape& shape = plan.values[output].shape;
  detector.class_heads = separate_class_heads(plan, heads);
  detector.objectness = detector.class_heads.empty();
  if (detector.objectness) detector.class_heads = heads;
  const int columns = detector.objectness ? shape[2] : 4 + head_shape(plan, detector.class_heads.front())[3];
  detector.classes = columns - (detector.objectness ? 5 : 4);
  int rows = 0;
  for (const int head : detector.class_heads) {
    const Shape& grid = head_shape(plan, head);
    if (detector.classes < 1 || (detector.objectness ? grid[3] % columns != 0 : grid[3] != detector.classes))
      return 0;
    rows += grid[1] * grid[2] * (detector.objectness ? grid[3] / columns : 1);
  }
  const bool by_rows = shape == Shape{1, rows, columns};
  detector.boxes = detector.scores = {output, columns, by_rows ? columns : 1, by_rows ? 1 : rows};
  detector.family = detector.objectness ? "YOLOv5" : "YOLOv8";
  return by_rows || shape == Shape{1, columns, rows} ? rows : 0;
}

/// Where all heads give 0, each box is centred on its cell, and each probability is a half.
std::vector<float> decode_zeros(const Plan& plan, int output, const std::vector<int>& heads) {
  PlanRequest request{.outputs = {output}};
  for (const int head : heads) request.inputs.push_back(plan.graph.operations[head].outputs[0]);
  Executor executor(compile(plan.graph, request));
  Batch batch(executor.plan(), true);
  batch.size = 1;
  executor.forward(batch);
  return {batch.output(0).begin(), batch.output(0).end()};
}

}  // namespace

std::optional<Detector> find_yolo(const Plan& plan) {
  const std::vector<int> ends = graph_ends(plan.graph);
  // Some files also give their heads' own values.
  const auto output = std::ranges::find_if(ends, [&](int end) { return plan.values[end].shape.size() == 3; });
  if (output == ends.end()) return std::nullopt;
  const std::vector<int> heads = trace_heads(plan, *output).heads;
  Detector detector{
      .relative = false, .scoring = Scoring::Probabilities, .suppression = {.least_score = 0.001F}, .pads = true};
  const int rows = heads.empty() ? 0 : find_yolo_layout(plan, *output, heads, detector);
  if (rows == 0) return std::nullopt;

  const std::vector<float> values = decode_zeros(plan, *output, heads);
  const auto value = [&](int row, int column) { return values[detector.scores.at(row, column)]; };
  float furthest = 0;
  for (int row = 0; row < rows; ++row) furthest = std::max(furthest, value(row, 0));
  const float width = furthest > 2 ? static_cast<float>(picture_size(plan).first) : 1;
  const float height = furthest > 2 ? static_cast<float>(picture_size(plan).second) : 1;
  detector.coding = {{0, 1, 2, 3}, {width, height, width, height}, false};
  // Scores are fractions or percentages. In 8 bits, their range need not reach a half.
  detector.unit = value(0, 4) > 1 ? 100 : 1;
  for (int row = 0; row < rows; ++row) {
    const Anchor& anchor = detector.anchors.emplace_back(Anchor{value(row, 0) / width, value(row, 1) / height});
    if (!(anchor.x > 0 && anchor.x < 1 && anchor.y > 0 && anchor.y < 1 && value(row, 2) > 0 && value(row, 4) > 0))
      return std::nullopt;
  }
  if (furthest == value(0, 0)) return std::nullopt;
  // The scores' own step is that of the last quantized tensor that holds them.
  for (const int index : trace_heads(plan, *output).tail) {
    const Operation& operation = plan.graph.operations[index];
    const Tensor& made = plan.graph.tensors[operation.outputs[0]];
    if (made.quantized()) detector.score_step = made.quantization.scales[0] / detector.unit;
  }
  return detector;
}

}  // namespace hone
