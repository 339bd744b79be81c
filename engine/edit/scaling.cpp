#include "engine/edit/scaling.h"

#include <algorithm>

#include "engine/edit/builder.h"
#include "engine/model/error.h"

namespace hone {

void fold_input_scaling(Graph& graph, std::span<const float> scale, std::span<const float> offset) {
  const auto layer = std::ranges::find_if(graph.operations,
                                          [](const Operation& operation) { return operation.type != "RESHAPE"; });
  require(layer != graph.operations.end() && layer->input(2) != kNone &&
              (layer->type == "FULLY_CONNECTED" ||
               (layer->type == "CONV_2D" && layer->options.text("padding") == "VALID")),
          "the model's first layer cannot absorb the standardization of the features");
  std::vector<float> weights = real_values(graph.tensors[layer->inputs[1]]);
  std::vector<float> bias = real_values(graph.tensors[layer->inputs[2]]);
  const size_t width = weights.size() / bias.size();
  for (size_t unit = 0; unit < bias.size(); ++unit) {
    double sum = bias[unit];
    for (size_t i = 0; i < width; ++i) {
      float& weight = weights[unit * width + i];
      sum += static_cast<double>(weight) * offset[i % offset.size()];
      weight *= scale[i % scale.size()];
    }
    bias[unit] = static_cast<float>(sum);
  }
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
  for (size_t i = 0; i < weights.size(); ++i) weights[i] *= scale[i / (weights.size() / bias.size())];
  for (size_t unit = 0; unit < bias.size(); ++unit) bias[unit] = bias[unit] * scale[unit] + offset[unit];
  set_real_values(graph.tensors[layer.inputs[1]], std::move(weights));
  set_real_values(graph.tensors[layer.inputs[2]], std::move(bias));
  graph.outputs[0] = layer.outputs[0];
}

}  // namespace hone
