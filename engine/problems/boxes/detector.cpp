#include "engine/problems/boxes/detector.h"

#include <cmath>

#include "engine/plan/selection.h"

namespace hone {
namespace {

/// Of neighbouring cells that find one class, only the surest counts.
std::vector<Box> surest_cells(const Detector& detector, std::span<const Box> cells, std::span<const float> scores) {
  std::vector<Box> wide;
  for (const Box& cell : cells)
    wide.push_back(Box::around(cell.x(), cell.y(), 1.5F * cell.width(), 1.5F * cell.height()));
  std::vector<Box> found = suppress(detector.suppression, wide, scores);
  for (Box& box : found) {
    const Box cell = Box::around(box.x(), box.y(), cells.front().width(), cells.front().height());
    box = box.clipped(cell);
  }
  return found;
}

}  // namespace

std::vector<int> Detector::tensors() const {
  return boxes && boxes->tensor != scores.tensor ? std::vector{boxes->tensor, scores.tensor}
                                                 : std::vector{scores.tensor};
}

Box Detector::box(const float* values, int row) const {
  const Anchor& anchor = anchors[row];
  if (!boxes) return Box::around(anchor.x, anchor.y, anchor.width, anchor.height);
  return coding.decode(relative ? anchor : Anchor(), values + boxes->at(row, 0), boxes->column_step);
}

void Detector::probabilities(const float* values, int row, std::span<float> result) const {
  const auto value = [&](int column) { return values[scores.at(row, column)]; };
  float largest = -INFINITY;
  float sum = 0;
  if (scoring == Scoring::Softmax) {
    for (int column = 0; column < scores.columns; ++column) largest = std::max(largest, value(column));
    for (int column = 0; column < scores.columns; ++column) sum += std::exp(unit * (value(column) - largest));
  }
  const float factor = objectness ? value(first_class() - 1) / unit : 1;
  for (int label = 0; label < classes; ++label) {
    const float own = value(first_class() + label);
    result[label] = scoring == Scoring::Logits    ? 1 / (1 + std::exp(-own))
                    : scoring == Scoring::Softmax ? std::exp(unit * (own - largest)) / sum
                                                  : factor * own / unit;
  }
}

std::vector<Box> Detector::detect(const float* values) const {
  std::vector<Box> candidates;
  std::vector<float> table(size_t{1} * rows() * classes);
  for (int row = 0; row < rows(); ++row) {
    candidates.push_back(box(values, row));
    probabilities(values, row, std::span(table).subspan(size_t{1} * row * classes, classes));
  }
  for (size_t at = 0; score_step > 0 && scoring != Scoring::Probabilities && at < table.size(); ++at)
    table[at] = std::min(std::round(table[at] / score_step) * score_step, 1 - score_step);
  std::vector<Box> found =
      boxes ? suppress(suppression, candidates, table) : surest_cells(*this, candidates, table);
  for (Box& one : found) one = one.clipped({});
  std::erase_if(found, [](const Box& one) { return std::isnan(one.width() + one.height()); });
  return found;
}

std::optional<Detector> find_detector(const Plan& plan, const std::optional<Anchors>& anchors) {
  if (picture_size(plan).first == 0) return std::nullopt;
  std::optional<Detector> found = find_ssd(plan);
  if (!found) found = find_raw_ssd(plan, anchors);
  if (!found) found = find_yolo(plan);
  if (!found) found = find_fomo(plan);
  if (!found || found->class_heads.empty() || found->anchors.empty() || found->classes < 1) return std::nullopt;
  if (found->tensors().size() > 1) found->scores.start = stored_floats(plan, found->tensors().front());
  return found;
}

std::pair<int, int> picture_size(const Plan& plan) {
  const Shape shape = plan.graph.inputs.size() == 1 ? plan.values[plan.graph.inputs[0]].shape : Shape();
  if (shape.size() != 4 || shape[0] != 1) return {};
  if (shape[3] == 1 || shape[3] == 3) return {shape[2], shape[1]};
  return shape[1] == 1 || shape[1] == 3 ? std::pair(shape[3], shape[2]) : std::pair(0, 0);
}

void find_scores(const Plan& plan, int tensor, Detector& detector) {
  const Objective natural = choose_objective(plan, {}, -1, tensor);
  const int columns = plan.values[tensor].shape.back();
  detector.scores = {natural.tensor, columns, columns};
  detector.class_heads = trace_heads(plan, natural.tensor).heads;
  if (natural.loss == Loss::CrossEntropy) {
    detector.scoring = Scoring::Softmax;
    detector.unit = natural.beta;
  }
  if (!natural.on_logits()) return;
  const int activation = consumers(plan.graph)[natural.tensor].back();
  const Tensor& made = plan.graph.tensors[plan.graph.operations[activation].outputs[0]];
  if (made.quantized()) detector.score_step = made.quantization.scales[0];
}

void add_grid_anchors(int width, int height, int each, std::vector<Anchor>& anchors) {
  const auto centre = [](int cell, int cells) {
    return (static_cast<float>(cell) + 0.5F) / static_cast<float>(cells);
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) anchors.insert(anchors.end(), each, {centre(x, width), centre(y, height)});
  }
}

}  // namespace hone
