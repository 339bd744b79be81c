#include "engine/setup/range_evidence.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <set>

#include "engine/data/labels.h"
#include "engine/data/split.h"
#include "engine/edit/head.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/setup/input_range.h"

namespace hone {
namespace {

constexpr std::array<Range, 4> kUsualRanges{{{0, 1}, {-1, 1}, {0, 255}, {-128, 127}}};

/// How the untouched model answers under one input range.
struct Trial {
  double loss = 0;
  bool knows_classes = false;  ///< Whether its accuracy is far above chance.
  bool knows_some = false;     ///< Whether it is above chance at all, on data that has only some of the classes.
  /// In nats: high when each answer is sure and the answers differ. Noise and saturation both give little.
  double information = 0;
  double spread = 0;  ///< The mean distance from the lowest logit to the highest.
};

/// `logits` has a column for each sample. `truth` is empty where the right answers are unknown.
Trial judge(const Eigen::ArrayXXd& logits, const std::vector<int>& truth) {
  const Eigen::ArrayXXd below_highest = logits.rowwise() - logits.colwise().maxCoeff();
  const Eigen::ArrayXXd log_shares = below_highest.rowwise() - below_highest.exp().colwise().sum().log();
  const Eigen::ArrayXd mean = log_shares.exp().rowwise().mean();
  const auto count = static_cast<double>(logits.cols());
  Trial trial{.information = (log_shares.exp() * log_shares).sum() / count - (mean * mean.max(1e-300).log()).sum(),
              .spread = -below_highest.colwise().minCoeff().mean()};
  double accuracy = 0;
  for (Eigen::Index sample = 0; sample < std::ssize(truth); ++sample) {
    accuracy += (below_highest(truth[sample], sample) == 0) / count;
    trial.loss -= log_shares(truth[sample], sample) / count;
  }
  const double chance = 1 / static_cast<double>(logits.rows());
  trial.knows_classes = confidence_interval(std::min(1.0, accuracy), count).first > (1 + 3 * chance) / 4;
  trial.knows_some = std::ssize(std::set(truth.begin(), truth.end())) < logits.rows() &&
                     confidence_interval(std::min(1.0, accuracy), count).first > chance;
  return trial;
}

/// The output that each sample should give, if that is known for all of them.
std::vector<int> known_answers(const Examples& examples, const std::vector<std::string>& labels, size_t outputs) {
  const Annotation* annotation = examples.dataset->annotation(0);
  const std::vector<int> stored = annotation ? stored_classes(*annotation) : std::vector<int>();
  const std::vector<int> named = annotation ? find_labels(labels, annotation->class_names) : std::vector<int>();
  std::vector<int> truth;
  for (size_t i = 0; !stored.empty() && i < examples.size(); ++i) {
    const int index = stored[examples.indices[i]];
    truth.push_back(named.empty() ? index : named[index]);
    if (static_cast<size_t>(truth.back()) >= outputs) return {};
  }
  return truth;
}

/// A trial for each range. They are all blank unless the model is a classifier.
std::vector<Trial> try_ranges(const Task& task, const Plan& plan, const KnownNames& names,
                              std::span<const Range> ranges) {
  const Shape& output = plan.values[plan.graph.outputs[0]].shape;
  const Objective objective = choose_objective(plan, {}, -1, plan.graph.outputs[0]);
  if ((!objective.on_logits() && !find_head(plan.graph)) || output.empty() || elements(output) != output.back())
    return std::vector<Trial>(ranges.size());
  Examples examples = task.train.some(plan.macs > 50'000'000 ? 12 : 96);
  // One logit weighs class 1 against class 0.
  Eigen::ArrayXXd logits = Eigen::ArrayXXd::Zero(std::max(2, output.back()), std::ssize(examples));
  const std::vector<int> truth = known_answers(examples, names.for_classes(output.back()), logits.rows());
  std::vector<Trial> trials;
  for (const Range& range : ranges) {
    examples.normalization = from_range(range);
    const std::vector<float> values = predict(plan.graph, {objective.tensor}, examples, task.machine);
    logits.bottomRows(output.back()) =
        Eigen::Map<const Eigen::ArrayXXf>(values.data(), output.back(), logits.cols()).cast<double>() *
        objective.beta;
    trials.push_back(judge(logits, truth));
  }
  return trials;
}

size_t lowest_loss(const std::vector<Trial>& trials) {
  return std::ranges::min_element(trials, {}, &Trial::loss) - trials.begin();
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
  const std::vector<float> bias = constant_values(plan, layer.inputs[2]);
  const Eigen::Index channels = std::ssize(bias);
  Eigen::ArrayXd sums = Eigen::Map<const Eigen::ArrayXXf>(weights.data(), std::ssize(weights) / channels, channels)
                            .cast<double>()
                            .colwise()
                            .sum();
  Eigen::ArrayXd biases = Eigen::Map<const Eigen::ArrayXf>(bias.data(), channels).cast<double>();
  sums -= sums.mean();
  biases -= biases.mean();
  const double variation = sums.square().sum();
  // Without batch norm the biases stay small, and say nothing.
  if (channels <= 2 || !(variation > 0) || !(biases.square().sum() > 0.04 * variation)) return std::nullopt;
  return -(sums * biases).sum() / variation;
}

}  // namespace

bool nearly_same(Range one, Range other) {
  return std::max(std::abs(one.first - other.first), std::abs(one.second - other.second)) <=
         (other.second - other.first) / 50;
}

bool is_usual(Range range) {
  return std::ranges::any_of(kUsualRanges, [&](Range usual) { return nearly_same(range, usual); });
}

Range span_of_values(const Examples& examples) {
  Range span{INFINITY, -INFINITY};
  for (const int sample : some_of(examples.indices, 1 + (1 << 22) / elements(examples.dataset->inputs->shape()))) {
    const auto [low, high] = std::ranges::minmax(examples.dataset->inputs->at(sample));
    span = {std::min(span.first, low), std::max(span.second, high)};
  }
  return span;
}

RangeGuess guess_input_range(const Task& task, const KnownNames& names) {
  const Plan plan = compile(task.original.graph(), {});
  const std::vector<Trial> trials = try_ranges(task, plan, names, std::span(kUsualRanges).first(3));
  const auto pick = [&](size_t index, std::string reason, bool sure) {
    return RangeGuess{from_range(kUsualRanges.at(index)), std::move(reason), sure};
  };
  if (std::ranges::any_of(trials, &Trial::knows_classes))
    return pick(lowest_loss(trials), "of 0..1, -1..1 and 0..255, it gives the untouched model its lowest loss",
                true);
  // Inputs far too large also give sure and varied answers, but from huge logits.
  if (std::max(trials[0].information, trials[1].information) < trials[2].information / 20 && trials[2].spread < 40)
    return pick(2, "of 0..1, -1..1 and 0..255, only it makes the untouched model's answers differ", true);
  // Photos have a mean of about 0.45 of their range, and these bounds lie between what models of each range show.
  if (const std::optional<double> mean = centred_mean(plan))
    return pick(*mean > 10     ? 2
                : *mean > 0.05 ? 0
                               : 1,
                fmt::format("the first layer is centred for inputs around {:.2g}", *mean), false);
  // Right answers for a few classes are not varied, so the next rule would favour a range that scatters them.
  if (trials[lowest_loss(trials)].knows_some)
    return pick(lowest_loss(trials),
                "it gives the untouched model its lowest loss on the classes that the data has", false);
  if (trials[1].information > 1.2 * trials[0].information)
    return pick(1, "the untouched model's answers are surer and more varied with it", false);
  return pick(0, "it is the most common, and nothing speaks against it", false);
}

RangeGuess guess_calibrated_range(const Task& task, const KnownNames& names, Range calibrated) {
  const Graph& graph = task.original.graph();
  // An app that fills a quantized input maps the 256 levels onto its 256 values.
  const bool stored_by_app = graph.tensors[graph.inputs[0]].quantized();
  for (const Range& usual : kUsualRanges) {
    if (nearly_same(calibrated, usual))
      return {from_range(stored_by_app ? calibrated : usual), "from the input's scale and zero point"};
  }
  const std::string unusual =
      fmt::format("the input was calibrated to {:.4g}..{:.4g}, ", calibrated.first, calibrated.second);
  const InputForm& form = task.train.dataset->form;
  if (nearly_same(calibrated, {-2.118F, 2.64F}) && form.picture && form.picture->channels == 3)
    return {from_moments({123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}, form),
            unusual + "as ImageNet's means and deviations give", false};
  std::vector<Range> ranges;
  for (const Range& usual : kUsualRanges) {
    const float width = usual.second - usual.first;
    if (calibrated.first >= usual.first - width / 50 && calibrated.second <= usual.second + width / 50 &&
        calibrated.second - calibrated.first > width / 8)
      ranges.push_back(usual);
  }
  if (ranges.empty()) return {from_range(calibrated), unusual + "which is no usual range", false};
  if (stored_by_app) ranges.push_back(calibrated);
  const std::vector<Trial> trials = try_ranges(task, compile(graph, {}), names, ranges);
  if (std::ranges::any_of(trials, &Trial::knows_classes))
    return {from_range(ranges[lowest_loss(trials)]),
            unusual + "and this range gives the untouched model its lowest loss", false};
  return {from_range(ranges.front()), unusual + "and this is the first usual range that holds it", false};
}

}  // namespace hone
