#include "engine/edit/scaling.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "engine/edit/builder.h"
#include "engine/model/error.h"
#include "engine/plan/plan.h"

namespace hone {
namespace {

/// A layer's filter, with a column for each of its units.
Eigen::Map<Eigen::MatrixXf> units_as_columns(std::vector<float>& weights, const std::vector<float>& bias) {
  return {weights.data(), std::ssize(weights) / std::ssize(bias), std::ssize(bias)};
}

bool can_absorb(const Operation& layer) {
  return layer.type == "FULLY_CONNECTED" || (layer.type == "CONV_2D" && layer.options.text("padding") == "VALID");
}

void absorb(Graph& graph, const Operation* layer, std::span<const float> scale, std::span<const float> offset) {
  std::vector<float> weights = real_values(graph.tensors[layer->inputs[1]]);
  std::vector<float> bias = real_values(graph.tensors[layer->inputs[2]]);
  auto filter = units_as_columns(weights, bias);
  const auto along_filter = [&](std::span<const float> values) -> Eigen::VectorXf {
    const Eigen::Index count = std::ssize(values);
    require(count > 0 && filter.rows() % count == 0,
            "the standardization has {} features, which do not fit the first layer", count);
    return Eigen::Map<const Eigen::VectorXf>(values.data(), count).replicate(filter.rows() / count, 1);
  };
  // In double precision, since the terms of a feature that is far from 0 nearly cancel.
  Eigen::Map<Eigen::VectorXf> sums(bias.data(), filter.cols());
  sums =
      (sums.cast<double>() + filter.cast<double>().transpose() * along_filter(offset).cast<double>()).cast<float>();
  filter.array().colwise() *= along_filter(scale).array();
  set_real_values(graph.tensors[layer->inputs[1]], std::move(weights));
  set_real_values(graph.tensors[layer->inputs[2]], std::move(bias));
}

/// Whether one range for all columns would leave some of them fewer than 16 of its 256 steps.
bool columns_differ(std::span<const Bounds> columns) {
  constexpr size_t kShare = 16;
  Bounds all{0, 0};
  std::vector<float> spans;
  for (const Bounds& column : columns) {
    all = {std::min(all.low, column.low), std::max(all.high, column.high)};
    if (column.high > column.low) spans.push_back(column.high - column.low);
  }
  std::ranges::sort(spans);
  return !spans.empty() && kShare * spans[spans.size() / kShare] < all.high - all.low;
}

}  // namespace

void fold_input_scaling(Graph& graph, std::span<const float> scale, std::span<const float> offset) {
  const auto layer = std::ranges::find_if(graph.operations,
                                          [](const Operation& operation) { return operation.type != "RESHAPE"; });
  require(layer != graph.operations.end() && layer->input(2) != kNone && can_absorb(*layer),
          "the model's first layer cannot absorb the standardization of the features");
  absorb(graph, &*layer, scale, offset);
}

std::set<int> even_out_columns(Graph& graph, std::span<const Bounds> columns) {
  if (!columns_differ(columns)) return {};
  const Plan plan = compile(graph, {});
  const std::vector<std::vector<int>> users = consumers(graph);
  std::set<int> floats;
  bool scaled = false;
  int tensor = graph.inputs.front();
  for (; users[tensor].size() == 1; tensor = graph.operations[users[tensor][0]].outputs[0]) {
    const Step& step = plan.steps[users[tensor][0]];
    if (step.support != Support::Train || (!step.view && step.category != Category::Arithmetic)) break;
    floats.insert(graph.operations[users[tensor][0]].outputs[0]);
    scaled |= !step.view;
  }
  if (scaled || users[tensor].size() != 1) return scaled ? floats : std::set<int>();
  Operation& layer = graph.operations[users[tensor][0]];
  const auto own = [&](int slot) {
    return graph.tensors[layer.inputs[slot]].constant() && users[layer.inputs[slot]].size() == 1;
  };
  if (!can_absorb(layer) || plan.steps[users[tensor][0]].bias == kNone || !own(1) ||
      (layer.input(2) != kNone && !own(2)))
    return {};
  const Shape filter = graph.tensors[layer.inputs[1]].shape;
  if (filter.back() % std::ssize(columns) != 0) return {};

  std::vector<float> middles, halves, inverses;
  for (const Bounds& column : columns) {
    middles.push_back(column.low / 2 + column.high / 2);
    halves.push_back(column.high / 2 - column.low / 2);
    inverses.push_back(std::isnormal(halves.back()) ? 1 / halves.back() : 0);
  }
  Builder builder(graph);
  layer.inputs.resize(3, kNone);
  if (layer.inputs[2] == kNone) layer.inputs[2] = builder.constant({filter[0]}, std::vector<float>(filter[0]));
  absorb(graph, &layer, halves, middles);
  const int reader = users[graph.inputs.front()][0];
  const Shape shape{static_cast<int>(columns.size())};
  const int centred =
      builder.apply("SUB", {graph.inputs.front(), builder.constant(shape, middles)}, make_options("SubOptions"));
  const int even = builder.apply("MUL", {centred, builder.constant(shape, inverses)}, make_options("MulOptions"));
  graph.tensors[centred].signature = graph.tensors[even].signature = graph.tensors[graph.inputs.front()].signature;
  graph.operations[reader].inputs[0] = even;
  std::rotate(graph.operations.begin(), graph.operations.end() - 2, graph.operations.end());
  return {centred, even};
}

void append_output_scaling(Graph& graph, std::vector<float> scale, std::vector<float> offset) {
  Builder builder(graph);
  const Shape shape{static_cast<int>(scale.size())};
  const int scaled = builder.apply("MUL", {graph.outputs[0], builder.constant(shape, std::move(scale))},
                                   make_options("MulOptions"));
  graph.outputs[0] =
      builder.apply("ADD", {scaled, builder.constant(shape, std::move(offset))}, make_options("AddOptions"));
}

void fold_output_scaling(Graph& graph) {
  const auto take_constant = [&] {
    std::vector<float> values = real_values(graph.tensors[graph.operations.back().inputs[1]]);
    graph.operations.pop_back();
    return values;
  };
  const std::vector<float> offset = take_constant();
  const std::vector<float> scale = take_constant();
  const Operation& layer = graph.operations.back();
  std::vector<float> weights = real_values(graph.tensors[layer.inputs[1]]);
  std::vector<float> bias = real_values(graph.tensors[layer.inputs[2]]);
  const Eigen::Map<const Eigen::ArrayXf> scales(scale.data(), std::ssize(bias));
  Eigen::Map<Eigen::ArrayXf> sums(bias.data(), std::ssize(bias));
  units_as_columns(weights, bias).array().rowwise() *= scales.transpose();
  sums = sums * scales + Eigen::Map<const Eigen::ArrayXf>(offset.data(), std::ssize(bias));
  set_real_values(graph.tensors[layer.inputs[1]], std::move(weights));
  set_real_values(graph.tensors[layer.inputs[2]], std::move(bias));
  graph.outputs[0] = layer.outputs[0];
}

}  // namespace hone
