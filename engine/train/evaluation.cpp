#include "engine/train/evaluation.h"

#include <algorithm>

#include "engine/backends/executor.h"
#include "engine/train/feed.h"
#include "engine/train/tally.h"

namespace hone {
namespace {

/// Sums from which the mean absolute error and R squared follow, with each output's own mean.
class Residuals {
 public:
  explicit Residuals(size_t outputs) : means_(outputs) {}

  void add(const float* values, std::span<const float> target) {
    ++samples_;
    for (size_t i = 0; i < target.size(); ++i) {
      const double error = static_cast<double>(values[i]) - target[i];
      absolute_ += std::abs(error);
      squared_ += error * error;
      const double deviation = target[i] - means_[i];
      means_[i] += deviation / samples_;
      variation_ += deviation * (target[i] - means_[i]);
    }
  }

  void finish(Evaluation& evaluation) const {
    evaluation.mean_absolute_error = absolute_ / samples_ / static_cast<double>(means_.size());
    if (variation_ > 0) evaluation.r_squared = 1 - squared_ / variation_;
  }

 private:
  std::vector<double> means_;
  double samples_ = 0, absolute_ = 0, squared_ = 0, variation_ = 0;
};

void finish_classes(Evaluation& evaluation) {
  const auto& confusion = evaluation.confusion;
  double overlaps = 0;
  double seen = 0;
  for (size_t index = 0; index < confusion.size(); ++index) {
    ClassResult& result = evaluation.classes.emplace_back();
    int64_t predicted = 0;
    for (size_t other = 0; other < confusion.size(); ++other) {
      result.count += confusion[index][other];
      predicted += confusion[other][index];
    }
    const auto right = static_cast<double>(confusion[index][index]);
    if (predicted) result.precision = right / static_cast<double>(predicted);
    if (result.count) result.recall = right / static_cast<double>(result.count);
    if (result.count + predicted == 0) continue;
    overlaps += right / (static_cast<double>(result.count + predicted) - right);
    ++seen;
  }
  evaluation.mean_iou = overlaps / seen;
}

}  // namespace

int inference_batch(const Graph& graph, size_t samples, int threads) {
  int64_t floats = 1;
  for (const int tensor : graph.inputs) floats += elements(graph.tensors[tensor].shape);
  for (const int tensor : graph.outputs) floats += 3 * elements(graph.tensors[tensor].shape);
  const int64_t each = std::clamp<int64_t>((int64_t{1} << 20) / floats, 1, 64);
  return static_cast<int>(std::clamp<int64_t>(static_cast<int64_t>(samples), 1, each * threads));
}

std::pair<double, double> confidence_interval(double share, double trials) {
  constexpr double kZ = 1.959963985;
  const double extra = kZ * kZ / trials;
  const double half = kZ * std::sqrt((share * (1 - share) + extra / 4) / trials);
  return {std::max(0.0, (share + extra / 2 - half) / (1 + extra)),
          std::min(1.0, (share + extra / 2 + half) / (1 + extra))};
}

Evaluation evaluate(const Graph& graph, const Objective& objective, const Examples& examples, int threads,
                    const Progress& progress, Arithmetic arithmetic) {
  Evaluation evaluation;
  if (examples.size() == 0) return evaluation;
  const Plan plan = compile(graph, {.batch = inference_batch(graph, examples.size(), threads),
                                    .threads = threads,
                                    .objective = objective,
                                    .arithmetic = arithmetic});
  Executor executor(plan, losses_for(plan));
  Batch batch(executor.plan(), true);
  const StandardLoss loss = loss_for(plan, objective);
  const ClassLayout layout = class_layout(plan, objective);
  constexpr int kMostConfusedClasses = 4096;
  const size_t classes = std::max(2, layout.classes);
  const bool one_class = objective.loss == Loss::CrossEntropy || objective.scores_classes;
  if (one_class && classes <= kMostConfusedClasses)
    evaluation.confusion.assign(classes, std::vector<int64_t>(classes));
  Residuals residuals(layout.size());
  Tally tally;

  Feed(examples).each_batch(batch, [&](std::span<const int> samples) {
    executor.forward(batch);
    tally.add(batch);
    for (int i = 0; i < batch.size; ++i) {
      // A sample's outputs are the prediction, and then the tensor that the loss reads.
      const float* values = batch.output(i).data() + stored_floats(executor.plan(), objective.output);
      const float* target = batch.target(i).data();
      SampleResult result{
          .sample = samples[i], .loss = batch.losses[i].loss, .value = batch.output(i)[0], .target = *target};
      for (int64_t position = 0; !evaluation.confusion.empty() && position < layout.positions(); ++position) {
        const int truth = loss.true_class(target, position);
        if (truth != kNone) ++evaluation.confusion[truth][loss.predicted_class(values, position)];
      }
      if (one_class && layout.positions() == 1) {
        result.truth = loss.true_class(target, 0);
        result.predicted = loss.predicted_class(values, 0);
        const std::vector<float> shares = loss.probabilities(values, 0);
        result.confidence = shares.size() > 1 ? shares[result.predicted] : std::max(shares[0], 1 - shares[0]);
      }
      if (!one_class && !objective.on_logits()) residuals.add(values, batch.target(i).first(layout.size()));
      evaluation.samples.push_back(result);
    }
    if (progress) progress("Scoring", evaluation.samples.size(), examples.size());
  });

  evaluation.score = tally.score();
  if (std::isnan(evaluation.score.accuracy)) {
    residuals.finish(evaluation);
    return evaluation;
  }
  finish_classes(evaluation);
  std::tie(evaluation.accuracy_low, evaluation.accuracy_high) =
      confidence_interval(evaluation.score.accuracy, static_cast<double>(tally.samples));
  return evaluation;
}

std::vector<float> predict(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                           int threads, const Progress& progress, Arithmetic arithmetic) {
  Executor executor(compile(graph, {.batch = inference_batch(graph, examples.size(), threads),
                                    .threads = threads,
                                    .outputs = tensors,
                                    .arithmetic = arithmetic}));
  Batch batch(executor.plan(), true);
  std::vector<float> outputs;
  size_t done = 0;
  Feed(examples).each_batch(batch, [&](std::span<const int> samples) {
    executor.forward(batch);
    outputs.insert(outputs.end(), batch.outputs.data(), batch.outputs.data() + batch.size * batch.output_floats);
    if (progress) progress("Predicting", done += samples.size(), examples.size());
  });
  return outputs;
}

}  // namespace hone
