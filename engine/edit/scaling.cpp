#include "engine/edit/scaling.h"

#include <Eigen/Core>
#include <algorithm>

#include "engine/edit/builder.h"
#include "engine/model/error.h"

namespace hone {
namespace {

/// A layer's filter, with a column for each of its units.
Eigen::Map<Eigen::MatrixXf> units_as_columns(std::vector<float>& weights, const std::vector<float>& bias) {
  return {weights.data(), std::ssize(weights) / std::ssize(bias), std::ssize(bias)};
}

}  // namespace

void fold_input_scaling(Graph& graph, std::span<const float> scale, std::span<const float> offset) {
  const auto layer = std::ranges::find_if(graph.operations,
                                          [](const Operation& operation) { return operation.type != "RESHAPE"; });
  require(layer != graph.operations.end() && layer->input(2) != kNone &&
              (layer->type == "FULLY_CONNECTED" ||
               (layer->type == "CONV_2D" && layer->options.text("padding") == "VALID")),
          "the model's first layer cannot absorb the standardization of the features");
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
