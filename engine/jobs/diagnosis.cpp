#include "engine/jobs/diagnosis.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <map>
#include "engine/edit/new_model.h"

namespace hone {
namespace {

using Kind = Diagnosis::Kind;

/// Steps that are averaged, so that one hard batch is no finding.
constexpr size_t kWindow = 10;

double mean_loss(std::span<const StepPoint> steps) {
  double sum = 0;
  for (const StepPoint& point : steps) sum += point.loss;
  return sum / static_cast<double>(steps.size());
}

/// The loss of the latest steps, and that at the start. That is the start and not the lowest point, since after
/// unfreezing a healthy run gets worse before it gets better.
std::pair<double, double> loss_now_and_then(const Curves& curves) {
  const std::span<const StepPoint> steps = curves.steps;
  const double first = steps.front().loss;
  return {mean_loss(steps.last(std::min(kWindow, steps.size()))),
          std::max(first, curves.epochs.empty() ? first : curves.epochs.front().validation.loss)};
}

std::optional<Diagnosis> diverging(const Curves& curves) {
  const std::span<const StepPoint> steps = curves.steps;
  if (steps.empty()) return {};
  std::string evidence;
  if (!std::isfinite(steps.back().loss)) {
    evidence = fmt::format("The loss stopped being a number at step {}.", steps.back().step);
  } else {
    const auto [now, start] = loss_now_and_then(curves);
    if (steps.size() < kWindow || !(now > 3 * start)) return {};
    evidence = fmt::format("The loss has risen from {:.3g} to {:.3g}.", start, now);
  }
  return Diagnosis{Kind::Diverging, "Diverging", evidence,
                   fmt::format("Lower the learning rate to {:.2g}, or clip the gradients.",
                               std::ranges::max(steps, {}, &StepPoint::learning_rate).learning_rate / 10)};
}

/// While a falling rate is still high, the validation loss swings widely and later comes down.
bool is_settling(const Recipe& recipe, const Curves& curves) {
  const int stage = curves.epochs.back().stage;
  if (stage >= std::ssize(recipe.stages) || recipe.stages[stage].schedule == Schedule::Constant) return false;
  return 4 * std::ranges::count(curves.epochs, stage, &EpochPoint::stage) <
         3 * int64_t{recipe.stages[stage].epochs};
}

std::optional<Diagnosis> overfitting(const Recipe& recipe, const Curves& curves) {
  if (curves.epochs.empty() || is_settling(recipe, curves)) return {};
  const EpochPoint& last = curves.epochs.back();
  const EpochPoint* best = &last;
  for (const EpochPoint& point : curves.epochs) {
    if (point.stage == last.stage && point.epoch > 0 && point.validation.loss < best->validation.loss)
      best = &point;
  }
  if (last.epoch - best->epoch < 3 || curves.epochs.size() < 3) return {};
  // The rise must last, matter beside the loss at the start, and buy no accuracy.
  const double lasting = std::ranges::min(std::span(curves.epochs).last(3), {}, [](const EpochPoint& point) {
                           return point.validation.loss;
                         }).validation.loss;
  const bool parting =
      lasting > 1.15 * best->validation.loss &&
      last.validation.loss > best->validation.loss + 0.15 * curves.epochs.front().validation.loss &&
      last.train.loss < 0.8 * best->train.loss &&
      !(last.validation.accuracy() > best->validation.accuracy() + 0.02);
  // Finding its way back to what an earlier stage had is not overfitting.
  const bool recovering = std::ranges::any_of(curves.epochs, [&](const EpochPoint& point) {
    return point.stage < last.stage && point.train.loss < last.train.loss;
  });
  if (!parting || recovering) return {};
  return Diagnosis{
      Kind::Overfitting, "Overfitting",
      fmt::format("Since epoch {}, validation loss rose from {:.3g} to {:.3g} while training loss fell "
                  "to {:.3g}.",
                  best->epoch, best->validation.loss, last.validation.loss, last.train.loss),
      "Add samples, turn on augmentation, or train fewer layers or epochs."};
}

/// Whether the main stage has had a quarter of its epochs, and at least three. A head alone may learn little.
bool has_had_its_chance(const Recipe& recipe, const Curves& curves) {
  const auto main = static_cast<int>(recipe.stages.empty() ? 0 : &recipe.main_stage() - recipe.stages.data());
  const auto done = std::ranges::count_if(
      curves.epochs, [&](const EpochPoint& point) { return point.epoch > 0 && point.stage >= main; });
  return done >= std::max(3, recipe.stages.empty() ? 0 : recipe.main_stage().epochs / 4);
}

std::optional<Diagnosis> near_chance(const Task& task, const Curves& curves) {
  const Examples& scored = task.scored();
  if (curves.epochs.empty() || scored.classes().empty()) return {};
  std::map<int, int> counts;
  int commonest = 0;
  for (const int index : scored.indices) commonest = std::max(commonest, ++counts[scored.classes()[index]]);
  if (counts.size() < 2) return {};
  const double chance = commonest / static_cast<double>(scored.size());
  const auto accuracy = [](const EpochPoint& point) { return point.score().accuracy(); };
  const double bar = chance + 0.1 * (1 - chance);
  double best = NAN;
  for (const EpochPoint& point : curves.epochs) best = std::fmax(best, accuracy(point));
  const std::string remedy =
      task.spec.input.pixels
          ? "Check that the input range is the model's own, and that each class has the right output."
          : "Check that the inputs are scaled as the model expects, and that each class has the right output.";

  if (has_had_its_chance(task.spec.recipe, curves) && best <= bar) {
    return Diagnosis{
        Kind::NearChance, "No better than guessing",
        fmt::format("The best accuracy is {:.0f}%. Always answering the commonest class gives {:.0f}%.", 100 * best,
                    100 * chance),
        remedy};
  }
  // A trained model that keeps its named outputs should already know something of the task.
  const EpochPoint& original = curves.epochs.front();
  const double even = 1 / static_cast<double>(std::max(counts.size(), task.classes().size()));
  if (task.spec.has_new_head() || task.spec.outputs.front().names.empty() || untrained(task.original) ||
      task.train.fires || original.epoch != 0 || !(accuracy(original) <= even + 0.1 * (1 - even)))
    return {};
  return Diagnosis{Kind::NearChance, "The original scores near chance",
                   fmt::format("Before training it got {:.0f}% right; guessing gets {:.0f}%.",
                               100 * accuracy(original), 100 * even),
                   remedy + " If the task is new to the model, this is expected."};
}

void diagnose_layers(const Graph& graph, std::span<const OperatorStatistics> statistics, bool worse,
                     std::vector<Diagnosis>& found) {
  float largest = 0;
  for (const OperatorStatistics& of : statistics) largest = std::fmax(largest, of.gradient_norm);
  const auto report = [&](Diagnosis diagnosis, const auto& applies) {
    for (const OperatorStatistics& of : statistics) {
      if (of.operation < std::ssize(graph.operations) && of.weight_norm > 0 && applies(of))
        diagnosis.operators.push_back(of.operation);
    }
    if (diagnosis.operators.empty()) return;
    const size_t others = diagnosis.operators.size() - 1;
    diagnosis.evidence = fmt::format("In {}{}, {}.", describe_operation(graph, diagnosis.operators.front()),
                                     others > 0 ? fmt::format(" and {} more", others) : "", diagnosis.evidence);
    found.push_back(std::move(diagnosis));
  };
  const auto dead = [](const OperatorStatistics& of) { return of.dead_share >= 0.98F; };
  report({Kind::DeadLayers, "Dead layers", "almost no weight gets a gradient",
          "Their activations are stuck. Lower the learning rate, and check the input range."},
         dead);
  report({Kind::VanishingGradients, "Vanishing gradients", "the gradient is under a millionth of the largest",
          "These layers barely learn. Freeze them to save time, or use Adam."},
         [&](const OperatorStatistics& of) { return !dead(of) && of.gradient_norm < 1e-6F * largest; });
  // A new layer starts near zero, so large steps alone are no fault.
  report({Kind::ExplodingGradients, "Exploding gradients", "one step changes the weights by over half their size",
          "Lower the learning rate, add warm-up, or clip the gradients."},
         [&](const OperatorStatistics& of) {
           return (worse && !(of.update_ratio <= 0.5F)) || std::isinf(of.gradient_norm);
         });
}

float quantization_error(const Tensor& tensor) {
  const auto as_array = [](const std::vector<float>& values) {
    return Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values)).cast<double>().eval();
  };
  const Eigen::ArrayXd values = as_array(real_values(tensor));
  const double energy = values.square().sum();
  if (energy == 0) return 0;
  const double step = values.abs().maxCoeff() / 127;
  // Rounding to steps of one size leaves errors with a variance of a twelfth of its square.
  const double error = tensor.quantized() ? as_array(tensor.quantization.scales).square().mean() / 12 *
                                                static_cast<double>(values.size())
                                          : (values - (values / step).rint() * step).square().sum();
  return static_cast<float>(std::sqrt(error / energy));
}

}  // namespace

std::vector<Diagnosis> diagnose(const Task& task, const Curves& curves,
                                std::span<const OperatorStatistics> statistics) {
  std::vector<Diagnosis> found;
  for (const auto& diagnosis :
       {diverging(curves), overfitting(task.spec.recipe, curves), near_chance(task, curves)}) {
    if (diagnosis) found.push_back(*diagnosis);
  }
  // Most of a detector's anchors and classes have no object in any one batch.
  std::vector<OperatorStatistics> telling(statistics.begin(), statistics.end());
  if (const DetectorLayers* layers = task.layers())
    std::erase_if(
        telling, [&](const OperatorStatistics& of) { return std::ranges::count(layers->heads, of.operation) > 0; });
  if (curves.steps.size() < kWindow) return found;
  const auto [now, start] = loss_now_and_then(curves);
  diagnose_layers(task.model.graph(), telling, !(now <= 1.5 * start), found);
  return found;
}

std::vector<float> quantization_errors(const Plan& plan) {
  std::vector<float> errors;
  for (const Step& step : plan.steps) {
    const Tensor* largest = nullptr;
    for (const int weight : step.weights) {
      const int source = plan.values[weight].source;
      if (source == kNone || plan.graph.tensors[source].encoded) continue;
      const Tensor& tensor = plan.graph.tensors[source];
      if (!largest || elements(tensor.shape) > elements(largest->shape)) largest = &tensor;
    }
    errors.push_back(largest ? quantization_error(*largest) : NAN);
  }
  return errors;
}

}  // namespace hone
