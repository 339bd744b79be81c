#include "engine/edit/new_model.h"

#include "engine/edit/builder.h"
#include "engine/model/error.h"
#include "engine/model/random.h"

namespace hone {
namespace {

constexpr std::string_view kUntrained = "Made by Hone, not yet trained";

class Layers : public Builder {
 public:
  Layers(Graph& graph, uint64_t seed) : Builder(graph), random_(seed) {}

  int dense(int input, int units, bool rectified) {
    const auto width = static_cast<int>(elements(shape(input)));
    return apply("FULLY_CONNECTED", {input, filter({units, width}, rectified ? 1 : 0.5F), zeros(units)},
                 make_options("FullyConnectedOptions", {activation(rectified)}));
  }

  int convolution(int input, int channels, int size, int stride, bool rectified, const char* padding = "SAME") {
    const Shape image = shape(input);
    const Shape window{channels, std::min(size, image[1]), std::min(size, image[2]), image[3]};
    // Nothing normalizes a residual sum, so its terms start small.
    return apply(
        "CONV_2D", {input, filter(window, rectified ? 1 : 0.5F), zeros(channels)},
        make_options("Conv2DOptions",
                     {{"padding", padding}, {"stride_h", stride}, {"stride_w", stride}, activation(rectified)}));
  }

  int residual_block(int input, int channels) {
    const int inner = convolution(convolution(input, channels, 3, 2, true), channels, 3, 1, false);
    return apply("ADD", {inner, convolution(input, channels, 1, 2, false)},
                 make_options("AddOptions", {activation(true)}));
  }

  int reshape(int input, const Shape& shape) { return apply("RESHAPE", {input, integers(shape)}); }

 private:
  static Option activation(bool rectified) { return {"fused_activation_function", rectified ? "RELU" : "NONE"}; }
  int zeros(int count) { return constant({count}, std::vector<float>(count)); }

  /// He's initialization, times `gain`.
  int filter(const Shape& shape, float gain) {
    std::vector<float> values(elements(shape));
    const float deviation = gain * std::sqrt(2 * static_cast<float>(shape[0]) / static_cast<float>(values.size()));
    for (float& value : values) value = deviation * random_.normal();
    return constant(shape, std::move(values));
  }

  Random random_;
};

int convolutional_body(Layers& layers, int input, const Shape& sample, int width) {
  require(sample.size() == 2 || sample.size() == 3,
          "a cnn takes an input of height x width x channels, or length x features, not {}", to_string(sample));
  const bool signal = sample.size() == 2;
  // Without padding, the standardization of a signal's features can be folded into the first layer exactly.
  int tensor =
      signal ? layers.convolution(layers.reshape(input, {-1, 1, sample[0], sample[1]}), width, 5, 1, true, "VALID")
             : layers.convolution(input, width, 3, sample[0] > 64 ? 2 : 1, true);
  tensor = layers.residual_block(layers.residual_block(tensor, 2 * width), 4 * width);
  return layers.apply("MEAN", {tensor, layers.integers({1, 2})}, make_options("ReducerOptions"));
}

}  // namespace

Model new_model(const Blueprint& blueprint) {
  require(!blueprint.input.empty() && blueprint.input.size() < kMaxRank && elements(blueprint.input) > 0,
          "the input {} is not a shape", to_string(blueprint.input));
  Model model{.description = std::string(kUntrained), .graphs = {{.name = "main"}}};
  Graph& graph = model.graph();
  Layers layers(graph, blueprint.seed);
  Shape shape = blueprint.input;
  shape.insert(shape.begin(), 1);
  const int input = layers.input(shape);
  int tensor = input;
  if (blueprint.kind == Blueprint::Kind::Dense) {
    const int width = blueprint.width ? blueprint.width : 64;
    if (shape.size() > 2) tensor = layers.reshape(tensor, {-1, static_cast<int>(elements(shape))});
    tensor = layers.dense(layers.dense(tensor, width, true), width, true);
  } else {
    tensor = convolutional_body(layers, input, blueprint.input, blueprint.width ? blueprint.width : 16);
  }
  tensor = layers.dense(tensor, blueprint.outputs, false);
  if (blueprint.ending == Blueprint::Ending::Softmax) tensor = layers.softmax(tensor);
  graph.tensors[tensor].name = "output";
  graph.outputs = {tensor};
  model.signatures = {{"serving_default", 0, {{"input", input}}, {{"output", tensor}}}};
  return model;
}

bool untrained(const Model& model) { return model.description == kUntrained; }

void mark_trained(Model& model) { model.description = "Made and trained by Hone"; }

}  // namespace hone
