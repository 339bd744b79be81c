#include "engine/project/range_evidence.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/edit/head.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"
#include "engine/train/evaluation.h"

namespace hone {
namespace {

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

/// The mean input value that a first convolution was centred for. Folded batch norm leaves a bias of about minus
/// that mean times the sum of the channel's weights, so it is the slope of a line through the channels.
std::optional<double> centred_mean(const Plan& plan) {
  const auto first =
      std::ranges::find_if(plan.forward, [&](int index) { return plan.steps[index].category != Category::Shape; });
  if (first == plan.forward.end()) return std::nullopt;
  const Operation& layer = plan.graph.operations[*first];
  if (layer.type != "CONV_2D" || layer.input(2) == kNone) return std::nullopt;
  const std::vector<float> weights = constant_values(plan, layer.inputs[1]);
  const std::vector<float> biases = constant_values(plan, layer.inputs[2]);
  const auto count = static_cast<double>(biases.size());
  const auto width = static_cast<ptrdiff_t>(weights.size() / biases.size());
  const double mean_sum = std::accumulate(weights.begin(), weights.end(), 0.0) / count;
  const double mean_bias = std::accumulate(biases.begin(), biases.end(), 0.0) / count;
  double sums = 0, products = 0, squares = 0;
  for (ptrdiff_t channel = 0; channel < std::ssize(biases); ++channel) {
    const double sum =
        std::accumulate(weights.begin() + channel * width, weights.begin() + (channel + 1) * width, 0.0) - mean_sum;
    sums += sum * sum;
    products += sum * (biases[channel] - mean_bias);
    squares += std::pow(biases[channel] - mean_bias, 2);
  }
  // Without batch norm the biases stay small, and say nothing.
  return count > 2 && sums > 0 && squares > 0.04 * sums ? std::optional(-products / sums) : std::nullopt;
}

}  // namespace

std::vector<std::vector<float>> sample_logits(const Task& task, const Examples& examples) {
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

RangeGuess guess_input_range(const Task& task, const std::vector<std::string>& labels) {
  const Plan plan = compile(task.original.graph(), {});
  const Shape& output = plan.values[plan.graph.outputs[0]].shape;
  const bool classifier = (choose_objective(plan).loss != Loss::MeanSquared || find_head(plan.graph)) &&
                          !output.empty() && elements(output) == output.back();
  std::array<RangeGuess, 3> ranges{{{0, 1}, {-1, 1}, {0, 255}}};
  std::array<Trial, 3> trials;
  const auto pick = [&](size_t index, std::string reason, bool sure) {
    return RangeGuess{ranges[index].low, ranges[index].high, std::move(reason), sure};
  };
  bool knows_classes = false;
  for (size_t index = 0; classifier && index < ranges.size(); ++index) {
    Examples examples = task.train.some(plan.macs > 50'000'000 ? 12 : 96);
    examples.normalization = from_range({ranges[index].low, ranges[index].high});
    const auto answers = sample_logits(task, examples);
    const std::vector<int> truth = known_answers(examples, labels, answers.front().size());
    trials[index] = judge(answers, truth);
    const double chance = 1 / static_cast<double>(answers.front().size());
    knows_classes |=
        !truth.empty() && confidence_interval(trials[index].accuracy, static_cast<double>(answers.size())).first >
                              (1 + 3 * chance) / 4;
  }
  if (knows_classes) {
    return pick(std::ranges::min_element(trials, {}, &Trial::loss) - trials.begin(),
                "of 0..1, -1..1 and 0..255, it gives the untouched model its lowest loss", true);
  }
  // Inputs far too large also give sure and varied answers, but from huge logits.
  if (std::max(trials[0].information, trials[1].information) < trials[2].information / 20 &&
      trials[2].spread < 40) {
    return pick(2, "of 0..1, -1..1 and 0..255, only it makes the untouched model's answers differ", true);
  }
  // Photos have a mean of about 0.45 of their range, and these bounds lie between what models of each range show.
  if (const std::optional<double> mean = centred_mean(plan)) {
    return pick(*mean > 10     ? 2
                : *mean > 0.05 ? 0
                               : 1,
                fmt::format("the first layer is centred for inputs around {:.2g}", *mean), false);
  }
  if (trials[1].information > 1.2 * trials[0].information)
    return pick(1, "the untouched model's answers are surer and more varied with it", false);
  return pick(0, "it is the most common, and nothing speaks against it", false);
}

}  // namespace hone
