#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/edit/head.h"
#include "engine/edit/new_model.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"
#include "engine/train/evaluation.h"

namespace hone {
namespace {

using Range = std::pair<float, float>;
constexpr std::array<Range, 3> kCommonRanges{{{0, 1}, {-1, 1}, {0, 255}}};

struct Choice {
  Normalization normalization;
  std::string reason;
};

Normalization from_range(Range range) { return {{(range.second - range.first) / 255}, {range.first}}; }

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

/// How the untouched model answers under one input range.
struct Trial {
  double accuracy = 0;
  double loss = 0;
  /// In nats: high when each answer is sure and the answers differ. Noise and saturation both give little.
  double information = 0;
  double spread = 0;  ///< The mean distance from the lowest logit to the highest.
};

Trial judge(const std::vector<std::vector<float>>& answers, const std::vector<int>& truth) {
  Trial trial;
  const auto count = static_cast<double>(answers.size());
  std::vector<double> mean(answers.front().size());
  for (size_t sample = 0; sample < answers.size(); ++sample) {
    const std::vector<float>& logits = answers[sample];
    const auto [lowest, highest] = std::ranges::minmax(logits);
    double sum = 0;
    for (const double logit : logits) sum += std::exp(logit - highest);
    const double log_sum = highest + std::log(sum);
    for (size_t i = 0; i < logits.size(); ++i) {
      mean[i] += std::exp(logits[i] - log_sum) / count;
      trial.information += std::exp(logits[i] - log_sum) * (logits[i] - log_sum) / count;
    }
    trial.spread += (highest - lowest) / count;
    if (truth.empty()) continue;
    trial.accuracy += (logits[truth[sample]] == highest) / count;
    trial.loss += (log_sum - logits[truth[sample]]) / count;
  }
  for (const double share : mean) trial.information -= share > 0 ? share * std::log(share) : 0;
  return trial;
}

/// The output that each sample should give, if that is known for all of them.
std::vector<int> known_answers(const Examples& examples, const std::vector<std::string>& labels, size_t outputs) {
  const std::vector<int> stored = stored_classes(*examples.dataset);
  const std::vector<std::string>& names = examples.dataset->class_names;
  std::vector<int> truth;
  for (size_t i = 0; !stored.empty() && i < examples.size(); ++i) {
    const int index = stored[examples.indices[i]];
    truth.push_back(names.empty() ? index : find_label(labels, names[index]));
    if (static_cast<size_t>(truth.back()) >= outputs) return {};
  }
  return truth;
}

Choice try_ranges(const Task& task, const std::vector<std::string>& labels) {
  const Plan plan = compile(task.original.graph(), {});
  const Shape& output = plan.values[plan.graph.outputs[0]].shape;
  const bool features = choose_objective(plan).loss == Loss::MeanSquared && !find_head(plan.graph);
  if (features || output.empty() || elements(output) != output.back()) {
    return {from_range(kCommonRanges[0]),
            "a guess, since the model does not say and gives no classes to try it by"};
  }
  std::vector<Trial> trials;
  bool labelled = false;
  size_t samples = 0;
  for (const Range& range : kCommonRanges) {
    Examples examples = task.train;
    examples.normalization = from_range(range);
    const auto answers = sample_logits(task, examples, plan.macs > 50'000'000 ? 24 : 96);
    const std::vector<int> truth = known_answers(examples, labels, answers.front().size());
    trials.push_back(judge(answers, truth));
    samples = answers.size();
    const double chance = 1 / static_cast<double>(answers.front().size());
    labelled |= !truth.empty() && confidence_interval(trials.back().accuracy, static_cast<double>(samples)).first >
                                      (1 + 3 * chance) / 4;
  }
  // Inputs far too large give answers that are sure only because they are huge.
  constexpr double kPlausibleSpread = 80;
  const auto merit = [&](const Trial& trial) {
    return labelled ? -trial.loss : trial.information * (trial.spread < kPlausibleSpread ? 1 : 1e-3);
  };
  const auto best = std::ranges::max_element(trials, {}, merit);
  return {from_range(kCommonRanges[best - trials.begin()]),
          fmt::format("of 0..1, -1..1 and 0..255, it gives the untouched model its {} on {} samples",
                      labelled ? "lowest loss" : "most informative answers", samples)};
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
  if (untrained(task.original)) return {from_range(kCommonRanges[0]), "the default for a new model"};
  return try_ranges(task, labels);
}

}  // namespace

std::vector<std::vector<float>> sample_logits(const Task& task, Examples& examples, size_t most) {
  Random(0).shuffle(examples.indices);
  examples.indices.resize(std::min(most, examples.size()));
  const Objective objective = choose_objective(compile(task.original.graph(), {}));
  const std::vector<float> values = predict(task.original.graph(), {objective.tensor}, examples, task.threads());
  const auto width = static_cast<ptrdiff_t>(values.size() / examples.size());
  std::vector<std::vector<float>> answers;
  for (auto first = values.begin(); first != values.end(); first += width) {
    answers.emplace_back(first, first + width);
    for (float& logit : answers.back()) logit *= objective.beta;
    // One logit weighs class 1 against class 0.
    if (width == 1) answers.back().insert(answers.back().begin(), 0);
  }
  return answers;
}

void choose_input_range(Task& task, const std::vector<std::string>& labels) {
  const SampleKind kind = task.train.dataset->kind;
  const Tensor& input = task.original.graph().tensors[task.original.graph().inputs[0]];
  Normalization& normalization = task.train.normalization;
  if (kind == SampleKind::Photos || kind == SampleKind::Pixels) {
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
  } else if (input.quantized() && extension_of(task.settings.text("data")) == ".bin") {
    const float scale = input.quantization.scales[0];
    normalization = {{scale}, {-scale * static_cast<float>(input.quantization.zero_points[0])}};
  } else if (task.settings.has("input-range") || task.settings.has("input-mean")) {
    task.warnings.emplace_back(
        "The input range concerns only photos and arrays of unsigned bytes. This data is used as it is.");
  }
  const SampleKind other = task.validation_data ? task.validation_data->kind : kind;
  require((other == SampleKind::Photos || other == SampleKind::Pixels) ==
              (kind == SampleKind::Photos || kind == SampleKind::Pixels),
          "one of --data and --val holds pixels of 0 to 255, and the other does not. Store both the same way");
  task.validation.normalization = normalization;
}

}  // namespace hone
