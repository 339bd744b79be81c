#include "engine/train/inspection.h"

#include <algorithm>

#include "engine/model/error.h"
#include "engine/settings/keys.h"
#include "engine/train/feed.h"

namespace hone {
namespace {

Executor run_sample(const Graph& graph, PlanRequest request, const Examples& examples, int sample,
                    const std::optional<Random>& random) {
  request.keep_all = true;
  const Plan plan = compile(graph, std::move(request));
  Executor executor(plan, losses_of(examples.problems, false));
  Batch batch(executor.plan(), false);
  Feed(examples).fill({&sample, 1}, random, batch);
  executor.differentiate(batch);
  return executor;
}

/// A tensor's values and gradient for the first sample.
TensorView view_of(const Executor& executor, int tensor) {
  const Port& port = executor.port(tensor);
  TensorView view{tensor, executor.plan().values[tensor].shape};
  if (port.values) view.values.assign(port.values, port.values + port.size);
  if (port.gradient) view.gradient.assign(port.gradient, port.gradient + port.size);
  return view;
}

bool finite(const Executor& executor, int tensor) {
  return tensor == kNone ||
         std::ranges::all_of(view_of(executor, tensor).values, [](float value) { return std::isfinite(value); });
}

}  // namespace

Inspection inspect(const Graph& graph, const Objective& objective, const std::vector<int>& trainable,
                   const Examples& examples, int operation, int sample) {
  require(operation >= 0 && operation < std::ssize(graph.operations), "the model has no operator {}", operation);
  require(sample >= 0 && sample < std::ssize(*examples.dataset), "the data has no sample {}", sample);
  const Executor executor =
      run_sample(graph, {.trainable = trainable, .objective = objective}, examples, sample, std::nullopt);
  Inspection inspection{operation, sample};
  for (const auto* tensors : {&graph.operations[operation].inputs, &graph.operations[operation].outputs}) {
    for (const int tensor : *tensors) {
      if (tensor == kNone) continue;
      TensorView view = view_of(executor, tensor);
      if (!view.values.empty()) inspection.tensors.push_back(std::move(view));
    }
  }
  return inspection;
}

std::string explain_divergence(const Graph& graph, const Objective& objective, const Examples& examples, int sample,
                               const std::optional<Random>& random) {
  const Executor executor = run_sample(graph, {.objective = objective}, examples, sample, random);
  const auto sound = [&](int tensor) { return finite(executor, tensor); };
  const std::string name = examples.dataset->name(sample);
  for (const int index : executor.plan().forward) {
    if (std::ranges::all_of(graph.operations[index].outputs, sound)) continue;
    const std::string first = fmt::format("the loss turned NaN: {} was the first to give NaN or infinity",
                                          describe_operation(graph, index));
    if (std::ranges::all_of(graph.inputs, sound))
      return fmt::format("{}. Lower {}, set {}, or check {}", first, keys::lr, keys::clip_norm, keys::input_range);
    return fmt::format("{}, because {} holds such a value. Mend or remove that sample", first, name);
  }
  const int last = producers(graph)[objective.tensor];
  return fmt::format("the loss turned NaN or infinite on {}, from the output of {}. Check its target, or lower {}",
                     name, last == kNone ? "the model" : describe_operation(graph, last), keys::lr);
}

std::vector<OperatorStatistics> collect_statistics(const Executor& executor, std::span<const float> before) {
  const Plan& plan = executor.plan();
  const std::span<const float> parameters = executor.parameters();
  std::vector<OperatorStatistics> all;
  for (const int index : plan.forward) {
    const StepTime time = executor.time(index);
    OperatorStatistics& statistics =
        all.emplace_back(OperatorStatistics{.operation = index,
                                            .forward_ms = static_cast<float>(time.forward_ms),
                                            .backward_ms = static_cast<float>(time.backward_ms)});
    double gradients = 0, weights = 0, changes = 0, zeros = 0, count = 0;
    for (const int tensor : plan.steps[index].weights) {
      if (plan.values[tensor].parameter == kNone) continue;
      const Parameter& parameter = plan.parameters[plan.values[tensor].parameter];
      const std::vector<float> gradient = executor.gradient(parameter);
      for (int64_t i = 0; i < parameter.size; ++i) {
        const double weight = parameters[parameter.offset + i];
        const double change = weight - before[parameter.offset + i];
        gradients += static_cast<double>(gradient[i]) * gradient[i];
        weights += weight * weight;
        changes += change * change;
        zeros += gradient[i] == 0;
      }
      count += static_cast<double>(parameter.size);
    }
    if (count == 0) continue;
    statistics.gradient_norm = static_cast<float>(std::sqrt(gradients));
    statistics.weight_norm = static_cast<float>(std::sqrt(weights));
    statistics.update_ratio = weights > 0 ? static_cast<float>(std::sqrt(changes / weights)) : 0;
    statistics.dead_share = static_cast<float>(zeros / count);
  }
  return all;
}

}  // namespace hone
