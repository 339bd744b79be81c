#include "engine/train/stepper.h"

#include <algorithm>

#include "engine/kernels/rows.h"
#include "engine/train/evaluation.h"
#include "engine/train/inspection.h"

namespace hone {

Plan plan_stage(const Training& training, const Graph& graph, const Stage& stage) {
  return compile(graph, {.batch = static_cast<int>(std::min<size_t>(training.recipe.batch, training.train.size())),
                         .threads = training.machine.threads,
                         .trainable = stage.trainable,
                         .objective = training.objective,
                         .arithmetic = stage.rounded ? Arithmetic::Rounded : Arithmetic::Float});
}

std::vector<int> cached_frontier(const Training& training, const Plan& plan, bool augment) {
  std::vector<int> frontier = frozen_frontier(plan);
  size_t bytes = 0;
  for (const int tensor : frontier)
    bytes += stored_floats(plan, tensor) * sizeof(float) * (training.train.size() + training.validation.size());
  if ((augment && training.train.augmentation.any()) || bytes > training.machine.cache_bytes) frontier.clear();
  return frontier;
}

Stepper::Stepper(const Training& training, const Graph& graph, const Stage& stage, const Moments& moments,
                 const Progress& progress)
    : training_(training),
      augment_(stage.augment),
      storage_(stage.rounded ? training.storage : std::vector<WeightStorage>()),
      train_(training.train),
      validation_(training.validation),
      executor_(load(prepare(graph, stage, progress))),
      updater_(training.recipe.optimizer, executor_.plan(), moments),
      batch_(executor_.plan(), false),
      epoch_sum_(stage.averaged ? executor_.parameters().size() : 0),
      epoch_steps_(moments.epoch_sum.size() == epoch_sum_.size() ? moments.epoch_steps : 0) {
  if (epoch_steps_ > 0) std::ranges::copy(moments.epoch_sum, epoch_sum_.data());
  last_samples_.reserve(batch_.losses.size());
}

Plan Stepper::prepare(const Graph& graph, const Stage& stage, const Progress& progress) {
  Plan whole = plan_stage(training_, graph, stage);
  const std::vector<int> frontier = cached_frontier(training_, whole, augment_);
  if (frontier.empty()) return whole;
  const int threads = training_.machine.threads;
  const Plan front = compile(graph, {.batch = inference_batch(graph, training_.train.size(), threads),
                                     .threads = threads,
                                     .outputs = frontier,
                                     .arithmetic = whole.request.arithmetic});
  Executor executor(front, {}, storage_);
  train_.cache(executor, progress);
  validation_.cache(executor, progress);
  whole.request.inputs = frontier;
  whole.request.outputs.clear();
  return compile(graph, whole.request);
}

Executor Stepper::load(const Plan& plan) const {
  return Executor(plan, losses_of(training_.train.problems, true), storage_);
}

void Stepper::check(const Batch& batch, const Executor& executor, const Feed& feed, std::span<const int> samples,
                    const std::optional<Random>& random) const {
  for (int i = 0; i < batch.size; ++i) {
    if (std::isfinite(batch.losses[i].loss)) continue;
    throw Diverged(explain_divergence(executor.graph(), training_.objective, feed.examples(), samples[i], random));
  }
}

const Batch& Stepper::step(std::span<const int> samples, const Random& random, float learning_rate) {
  last_samples_.assign(samples.begin(), samples.end());
  last_random_ = augment_ ? std::optional(random) : std::nullopt;
  train_.fill(samples, last_random_, batch_);
  executor_.differentiate(batch_);
  check(batch_, executor_, train_, samples, last_random_);
  updater_.step(executor_, learning_rate);
  scale_into(executor_.parameters().data(), 1, epoch_sum_.data(), std::ssize(epoch_sum_.span()),
             epoch_steps_++ > 0);
  return batch_;
}

Graph Stepper::result() const {
  const bool averaged = epoch_sum_.size() > 0 && epoch_steps_ > 0;
  Graph graph = executor_.plan().graph;
  for (const Parameter& parameter : executor_.plan().parameters) {
    const float* first = (averaged ? epoch_sum_.data() : executor_.parameters().data()) + parameter.offset;
    std::vector<float> values(first, first + parameter.size);
    for (float& value : values) value /= static_cast<float>(averaged ? epoch_steps_ : 1);
    // Only the rounded weights were ever tried. What lies between their steps can ruin a float model.
    const auto stored = std::ranges::find(storage_, parameter.tensor, &WeightStorage::tensor);
    if (stored != storage_.end()) round_as_stored(*stored, values);
    set_real_values(graph.tensors[parameter.tensor], std::move(values));
  }
  return graph;
}

Moments Stepper::moments() const {
  Moments moments = updater_.moments();
  moments.epoch_steps = epoch_steps_;
  if (epoch_steps_ > 0) moments.epoch_sum.assign(epoch_sum_.data(), epoch_sum_.data() + epoch_sum_.size());
  return moments;
}

Score Stepper::validate(const Progress& progress) {
  if (training_.validation.size() == 0) {
    if (last_samples_.empty()) return {};
    executor_.forward(batch_);
    check(batch_, executor_, train_, last_samples_, last_random_);
    return {};
  }
  // A plan without gradients reuses its memory, which keeps it in cache.
  PlanRequest request = executor_.plan().request;
  request.trainable.clear();
  request.outputs.clear();
  Executor executor = load(compile(result(), request));
  Batch batch(executor.plan(), true);
  Evaluator evaluator(training_.validation.problems, executor.plan(), false);
  validation_.each_batch(batch, [&](std::span<const int> samples) {
    executor.forward(batch);
    check(batch, executor, validation_, samples, std::nullopt);
    evaluator.add(batch, samples);
    if (progress) progress("Validating", evaluator.samples(), training_.validation.size());
  });
  return evaluator.finish().score;
}

}  // namespace hone
