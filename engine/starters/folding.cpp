#include "engine/starters/folding.h"

#include <algorithm>
#include <cmath>

#include "engine/model/error.h"

namespace hone {

const NamedWeights& FoldingBuilder::array(const std::string& name, size_t rank, int first) const {
  const auto found = weights_.find(name);
  require(found != weights_.end(), "it has no array \"{}\"", name);
  const auto& [shape, values] = found->second;
  require(shape.size() == rank && !values.empty() && (first == 0 || shape[0] == first),
          "its array \"{}\" has the shape {}", name, to_string(shape));
  require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
          "its array \"{}\" has values that are no numbers", name);
  return found->second;
}

int FoldingBuilder::named(int tensor, const std::string& name) {
  graph_.tensors[tensor].name = name;
  return tensor;
}

int FoldingBuilder::convolution(int input, const std::string& layer, const std::string& norm, Activation activation,
                                int stride) {
  constexpr double kEpsilon = 1e-5;
  const NamedWeights& stored = array(layer + ".weight", 4);
  const int outputs = stored.shape[0], depth = stored.shape[1], taps = stored.shape[2] * stored.shape[3];
  const bool depthwise = depth == 1;
  std::vector<float> filter(stored.values.size());
  std::vector<float> bias =
      weights_.contains(layer + ".bias") ? array(layer + ".bias", 1, outputs).values : std::vector<float>(outputs);
  std::vector<double> scales(outputs, 1);
  if (!norm.empty()) {
    const auto part = [&](const char* name) { return array(norm + name, 1, outputs).values; };
    const auto gain = part(".weight"), shift = part(".bias"), mean = part(".running_mean"),
               variance = part(".running_var");
    for (int o = 0; o < outputs; ++o) {
      scales[o] = gain[o] / std::sqrt(std::max(0.0F, variance[o]) + kEpsilon);
      bias[o] = static_cast<float>(shift[o] + scales[o] * (bias[o] - mean[o]));
    }
  }
  for (size_t from = 0; from < filter.size(); ++from) {
    const size_t o = from / taps / depth, c = from / taps % depth, tap = from % taps;
    filter[depthwise ? tap * outputs + o : (o * taps + tap) * depth + c] =
        static_cast<float>(scales[o] * stored.values[from]);
  }
  // The hard sigmoid is ReLU6(x + 3) / 6.
  for (float& value : bias) value += activation == Activation::HardSigmoid ? 3 : 0;
  // PyTorch pads both sides alike, which SAME does only without a stride.
  const int rows = stored.shape[2] / 2, columns = stored.shape[3] / 2;
  if (stride > 1) input = apply("PAD", {input, integers({4, 2}, {0, 0, rows, rows, columns, columns, 0, 0})});
  const Shape shape{depthwise ? 1 : outputs, stored.shape[2], stored.shape[3], depthwise ? outputs : depth};
  Options options = make_options(depthwise ? "DepthwiseConv2DOptions" : "Conv2DOptions",
                                 {{"padding", stride > 1 ? "VALID" : "SAME"},
                                  {"stride_h", stride},
                                  {"stride_w", stride},
                                  {"fused_activation_function", activation == Activation::Relu          ? "RELU"
                                                                : activation == Activation::HardSigmoid ? "RELU6"
                                                                                                        : "NONE"}});
  if (depthwise) options.set("depth_multiplier", 1);
  require(this->shape(input)[3] == (depthwise ? outputs : depth),
          "its array \"{}.weight\" does not fit the layer before", layer);
  const int output = named(apply(depthwise ? "DEPTHWISE_CONV_2D" : "CONV_2D",
                                 {input, named(constant(shape, std::move(filter)), layer + ".weight"),
                                  named(constant({outputs}, std::move(bias)), layer + ".bias")},
                                 options),
                           layer);
  if (activation == Activation::HardSigmoid)
    return apply("MUL", {output, constant({}, {1.0F / 6})}, make_options("MulOptions"));
  return activation == Activation::HardSwish ? apply("HARD_SWISH", {output}) : output;
}

int FoldingBuilder::pool(int input) {
  return apply("MEAN", {input, integers({1, 2})}, make_options("ReducerOptions", {{"keep_dims", 1}}));
}

int FoldingBuilder::residual(int input, int output) {
  return shape(input) == shape(output) ? apply("ADD", {input, output}, make_options("AddOptions")) : output;
}

int FoldingBuilder::classifier(int input, const std::string& layer) {
  const NamedWeights& weights = array(layer + ".weight", 2);
  const int rows = apply("RESHAPE", {input, integers({-1, shape(input).back()})});
  return apply(
      "FULLY_CONNECTED",
      {rows, named(constant(weights.shape, weights.values), layer + ".weight"),
       named(constant({weights.shape[0]}, array(layer + ".bias", 1, weights.shape[0]).values), layer + ".bias")},
      make_options("FullyConnectedOptions"));
}

}  // namespace hone
