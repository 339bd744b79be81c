// The arrays' names and shapes say what each block holds, so only the strides and the activations are spelled out.
#include "engine/starters/starters.h"

#include <algorithm>

#include "engine/format/file.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/starters/folding.h"

namespace hone {
namespace {

using enum FoldingBuilder::Activation;

struct BlockStage {
  int blocks;
  int stride;  ///< Of its first block.
  FoldingBuilder::Activation activation = Relu;
};

/// `block(input, prefix, stage, stride)` returns the block's output.
template <class Block>
int through_stages(int tensor, std::initializer_list<BlockStage> stages, Block block) {
  for (const BlockStage& stage : stages) {
    for (int index = 0; index < stage.blocks; ++index)
      tensor = block(tensor, fmt::format("blocks.{}.{}.", &stage - stages.begin(), index), stage,
                     index == 0 ? stage.stride : 1);
  }
  return tensor;
}

int mobilenet_v4_small(FoldingBuilder& layers, int image) {
  const auto block = [&](int input, const std::string& at, const BlockStage&, int stride) {
    if (layers.has(at + "conv")) return layers.convolution(input, at + "conv", at + "bn1", Relu, stride);
    int tensor = input;
    const auto add = [&](const std::string& part, FoldingBuilder::Activation activation, int step) {
      tensor = layers.convolution(tensor, at + part + ".conv", at + part + ".bn", activation, step);
    };
    if (layers.has(at + "dw_start.conv")) add("dw_start", None, 1);
    add("pw_exp", Relu, 1);
    if (layers.has(at + "dw_mid.conv")) add("dw_mid", Relu, stride);
    add("pw_proj", None, 1);
    return layers.residual(input, tensor);
  };
  const int stem = layers.convolution(image, "conv_stem", "bn1", Relu, 2);
  const int pooled = layers.pool(through_stages(stem, {{2, 2}, {2, 2}, {6, 2}, {6, 2}, {1, 1}}, block));
  return layers.classifier(layers.convolution(pooled, "conv_head", "norm_head", Relu), "classifier");
}

int mobilenet_v3_small(FoldingBuilder& layers, int image) {
  const auto block = [&](int input, const std::string& at, const BlockStage& stage, int stride) {
    if (layers.has(at + "conv")) return layers.convolution(input, at + "conv", at + "bn1", stage.activation);
    const bool expands = layers.has(at + "conv_pwl");
    int tensor = expands ? layers.convolution(input, at + "conv_pw", at + "bn1", stage.activation) : input;
    tensor = layers.convolution(tensor, at + "conv_dw", at + (expands ? "bn2" : "bn1"), stage.activation, stride);
    if (layers.has(at + "se.conv_reduce")) {
      const int squeezed = layers.convolution(layers.pool(tensor), at + "se.conv_reduce", "", Relu);
      tensor = layers.apply("MUL", {tensor, layers.convolution(squeezed, at + "se.conv_expand", "", HardSigmoid)},
                            make_options("MulOptions"));
    }
    tensor =
        layers.convolution(tensor, at + (expands ? "conv_pwl" : "conv_pw"), at + (expands ? "bn3" : "bn2"), None);
    return layers.residual(input, tensor);
  };
  const int stem = layers.convolution(image, "conv_stem", "bn1", HardSwish, 2);
  const int pooled = layers.pool(through_stages(
      stem, {{1, 2}, {2, 2}, {3, 2, HardSwish}, {2, 1, HardSwish}, {3, 2, HardSwish}, {1, 1, HardSwish}}, block));
  return layers.classifier(layers.convolution(pooled, "conv_head", "", HardSwish), "classifier");
}

constexpr Starter kStarters[]{{"mobilenet-v4-small",
                               "MobileNetV4 small",
                               "more accurate",
                               {"timm/mobilenetv4_conv_small.e2400_r224_in1k",
                                "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4", 15'223'016},
                               mobilenet_v4_small},
                              {"mobilenet-v3-small",
                               "MobileNetV3 small",
                               "a third of the arithmetic",
                               {"timm/mobilenetv3_small_100.lamb_in1k",
                                "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697", 10'241'912},
                               mobilenet_v3_small}};

}  // namespace

std::span<const Starter> all_starters() { return kStarters; }

const Starter* find_starter(std::string_view name) {
  const auto found = std::ranges::find(kStarters, name, &Starter::name);
  return found == std::end(kStarters) ? nullptr : found;
}

std::string describe_origin(const Starter& starter) {
  return fmt::format("The weights are {} from Hugging Face, trained on ImageNet-1k, under the Apache License 2.0.",
                     starter.weights.repository);
}

Model make_starter(const Starter& starter, int height, int width, const Path& weights, const Progress& progress) {
  constexpr int kSmallest = 32, kLargest = 2048;
  require(std::min(height, width) >= kSmallest && std::max(height, width) <= kLargest,
          "{} takes photos of {} to {} pixels each way", starter.title, kSmallest, kLargest);
  const Bytes file = weights.empty() ? download(starter.weights, progress) : read_file(weights, uint64_t{1} << 28);
  Model model{.description = fmt::format("{}. {}", starter.title, describe_origin(starter)),
              .graphs = {{.name = "main"}}};
  Graph& graph = model.graph();
  try {
    const WeightsByName arrays = parse_safetensors(file);
    FoldingBuilder layers(graph, arrays);
    graph.outputs = {starter.build(layers, layers.input({1, height, width, 3}))};
  } catch (const Error& error) {
    fail("{} does not hold the weights of {}: {}. Use model.safetensors of {}", weights.string(), starter.title,
         error.what(), starter.weights.repository);
  }
  graph.tensors[graph.outputs[0]].name = "logits";
  model.signatures = {{"serving_default", 0, {{"input", graph.inputs[0]}}, {{"logits", graph.outputs[0]}}}};
  write_description(model, {.mean = {123.675F, 116.28F, 103.53F}, .deviation = {58.395F, 57.12F, 57.375F}});
  return model;
}

}  // namespace hone
