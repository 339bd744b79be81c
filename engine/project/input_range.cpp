#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/new_model.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/project/fitting.h"
#include "engine/project/range_evidence.h"

namespace hone {
namespace {

struct Choice {
  Normalization normalization;
  std::string reason;
  bool sure = true;
};

Normalization from_moments(std::vector<float> mean, std::vector<float> deviation, const PictureLayout& picture) {
  const size_t channels = std::max(mean.size(), deviation.size());
  const auto spread = [&](std::vector<float>& values, float absent) {
    if (values.size() <= 1) values.assign(channels, values.empty() ? absent : values[0]);
    return values.size() == channels;
  };
  require(spread(mean, 0) && spread(deviation, 1) && (channels == 1 || std::ssize(mean) == picture.channels) &&
              std::ranges::count(deviation, 0.0F) == 0,
          "the input's mean and deviation need one number each, or one for each of its {} channels, and no "
          "deviation of 0",
          picture.channels);
  Normalization result{.run = picture.channels_first ? int64_t{picture.height} * picture.width : 1};
  const bool uniform = std::ranges::count(mean, mean[0]) == std::ssize(mean) &&
                       std::ranges::count(deviation, deviation[0]) == std::ssize(mean);
  for (size_t channel = 0; channel < (uniform ? 1 : channels); ++channel) {
    result.scale.push_back(1 / deviation[channel]);
    result.offset.push_back(-mean[channel] / deviation[channel]);
  }
  return result;
}

/// The quantized tensor that the input is, or at once becomes.
const Tensor* quantized_input(const Graph& graph) {
  const std::vector<int> users = consumers(graph)[graph.inputs[0]];
  const Tensor* input = &graph.tensors[graph.inputs[0]];
  if (!input->quantized() && users.size() == 1 && graph.operations[users[0]].type == "QUANTIZE") {
    input = &graph.tensors[graph.operations[users[0]].outputs[0]];
  }
  return input->quantized() ? input : nullptr;
}

Choice choose(const Task& task, const std::vector<std::string>& labels) {
  const Settings& settings = task.settings;
  const Graph& graph = task.original.graph();
  if (settings.has("input-mean") || settings.has("input-std")) {
    require(!settings.has("input-range"), "give either --input-range, or --input-mean and --input-std");
    return {from_moments(settings.reals("input-mean"), settings.reals("input-std"), task.train.picture),
            "as given"};
  }
  if (const std::vector<float> range = settings.reals("input-range"); !range.empty()) {
    require(range[0] != range[1], "--input-range needs two different numbers");
    return {from_range({range[0], range[1]}), "as given"};
  }
  if (!graph.tensors[graph.inputs[0]].real()) return {from_range({0, 255}), "the model takes whole numbers"};
  if (const Description description = read_description(task.original); !description.mean.empty()) {
    return {from_moments(description.mean, description.deviation, task.train.picture), "from the model's metadata"};
  }
  if (const Tensor* input = quantized_input(graph); input && real_range(*input)) {
    return {from_range(*real_range(*input)), "from the input's scale and zero point"};
  }
  if (untrained(task.original)) return {from_range({0, 1}), "the default for a new model"};
  const RangeGuess guess = guess_input_range(task, labels);
  return {from_range({guess.low, guess.high}), guess.reason, guess.sure};
}

}  // namespace

void choose_input_range(Task& task, const std::vector<std::string>& labels) {
  const bool pixels = task.train.dataset->holds_pixels();
  const Tensor& input = task.original.graph().tensors[task.original.graph().inputs[0]];
  Normalization& normalization = task.train.normalization;
  if (pixels) {
    const Choice choice = choose(task, labels);
    normalization = choice.normalization;
    const auto pixel = [&](float value) {
      return std::round((normalization.offset[0] + value * normalization.scale[0]) * 1e4) / 1e4 + 0;
    };
    if (normalization.scale.size() == 1)
      task.chosen.set("input-range", fmt::format("{:g},{:g}", pixel(0), pixel(255)));
    task.notes.push_back(fmt::format("Input range {:g}..{:g}{}: {}.{}", pixel(0), pixel(255),
                                     normalization.scale.size() > 1 ? " in the first channel" : "", choice.reason,
                                     choice.reason == "as given" ? "" : " --input-range overrules it."));
    if (!choice.sure)
      task.warnings.emplace_back(
          "That input range is a guess. The wrong one trains well and fails on the device, so check it against the "
          "app.");
  } else if (input.quantized() && extension_of(task.settings.text("data")) == ".bin") {
    const float scale = input.quantization.scales[0];
    normalization = {{scale}, {-scale * static_cast<float>(input.quantization.zero_points[0])}};
  } else if (task.settings.has("input-range") || task.settings.has("input-mean")) {
    task.warnings.emplace_back(
        "The input range concerns only photos and arrays of unsigned bytes. This data is used as it is.");
  }
  require(!task.validation_data || task.validation_data->holds_pixels() == pixels,
          "one of --data and --val holds pixels of 0 to 255, and the other does not. Store both the same way");
  task.validation.normalization = normalization;
}

}  // namespace hone
