#include "engine/train/stepper.h"

#include <algorithm>

#include "engine/data/split.h"
#include "engine/edit/head.h"
#include "engine/edit/restore_norm.h"
#include "engine/train/clips.h"
#include "engine/train/convex_head.h"
#include "engine/train/evaluation.h"
#include "engine/train/inspection.h"
#include "engine/train/norm_estimates.h"

namespace hone {
namespace {

/// The training's features, if they are what this frozen front gives.
const Features* features_at(const Training& training, const Plan& front, Arithmetic arithmetic,
                            const std::vector<WeightStorage>& storage) {
  const Features* features = training.features.get();
  if (!features || features->pooled || features->arithmetic != arithmetic ||
      front.request.outputs != std::vector{feature_tensor(training.graph)})
    return nullptr;
  const auto is_untouched = [&](int tensor) {
    const int source = tensor == kNone ? kNone : front.values[tensor].source;
    if (source == kNone) return true;
    const Tensor& weights = front.graph.tensors[source];
    return source < std::ssize(training.graph.tensors) && weights == training.graph.tensors[source] &&
           (weights.quantized() || std::ranges::count(storage, source, &WeightStorage::tensor) == 0);
  };
  const auto reads_untouched = [&](int index) {
    return std::ranges::all_of(front.graph.operations[index].inputs, is_untouched);
  };
  return std::ranges::all_of(front.forward, reads_untouched) ? features : nullptr;
}

}  // namespace

std::vector<int> restore_for(const Stage& stage, Graph& graph) {
  return stage.norm_group > 0 ? restore_batch_norm(graph, stage.trainable, stage.unnormalized) : stage.trainable;
}

Plan plan_stage(const Training& training, const Graph& graph, const Stage& stage) {
  require(training.train.size() > 0, "no sample is left to train on");
  Graph trained = graph;
  const std::vector<int> trainable = restore_for(stage, trained);
  // Rehearsal fills whole batches, however few the samples are.
  const size_t samples = stage.preserve > 0 ? SIZE_MAX : training.train.window_count();
  return compile(trained,
                 {.batch = static_cast<int>(std::min<size_t>(training.recipe.batch, samples)),
                  .threads = training.machine.threads,
                  .backend = training.machine.backend,
                  .group = training.machine.group,
                  .trainable = trainable,
                  .objective = training.objective,
                  .arithmetic = stage.rounded || stage.rounds_activations ? Arithmetic::Rounded : Arithmetic::Float,
                  .norm_group = stage.norm_group,
                  .bfloat16 = training.recipe.bfloat16});
}

std::vector<int> cached_frontier(const Training& training, const Plan& plan, const Stage& stage) {
  std::vector<int> frontier = frozen_frontier(plan);
  size_t bytes = 0;
  for (const int tensor : frontier)
    bytes += stored_floats(plan, tensor) * sizeof(float) *
             (training.train.window_count() + training.validation.window_count());
  const bool varies = (stage.augment && training.train.augmentation.any()) || stage.preserve > 0;
  if (varies || bytes > training.machine.cache_bytes) frontier.clear();
  return frontier;
}

Stepper::Stepper(const Training& training, const Graph& graph, const Stage& stage, const Moments& moments,
                 const Progress& progress)
    : training_(training),
      start_(graph),
      augment_(stage.augment),
      storage_(stage.rounded ? training.storage : std::vector<WeightStorage>()),
      train_(training.train),
      validation_(training.validation.by_window()),
      executor_(load(prepare(stage, !moments.unfolded.empty(), progress))),
      updater_(training.recipe.optimizer, executor_, moments),
      batch_(executor_.plan(), false),
      averages_(stage.averaged),
      epoch_steps_(moments.epoch_sum.empty() != averages_ ? moments.epoch_steps : 0) {
  if (averages_ && epoch_steps_ > 0) executor_.restore(PlanArray::Sum, moments.epoch_sum);
  if (stage.preserve > 0) rehearsal_.emplace(training, executor_.plan(), stage.preserve);
  if (stage.holding > 0) holding_.emplace(training, executor_.plan(), stage.holding);
  if (!moments.unfolded.empty()) executor_.restore(PlanArray::Parameters, moments.unfolded);
  executor_.agree_on_parameters();
  last_samples_.reserve(batch_.losses.size());
  next_samples_.reserve(batch_.losses.size());
  if (executor_.plan().reads_ahead() && stage.method == Method::Steps) next_batch_.emplace(executor_.plan(), false);
}

Plan Stepper::prepare(const Stage& stage, bool resumed, const Progress& progress) {
  const int threads = training_.machine.threads;
  Plan whole = plan_stage(training_, start_, stage);
  Graph graph = whole.graph;
  whole.request.outputs.clear();
  if (stage.norm_group > 0 && !resumed) {
    const Random random(training_.recipe.seed);
    measure_estimates(graph, training_.train, augment_ ? std::optional(random) : std::nullopt, threads, progress);
  }
  whole = compile(graph, whole.request);
  const std::vector<int> frontier = cached_frontier(training_, whole, stage);
  const Examples& scored = training_.validation;
  const bool by_call = scored.size() > 0 && runs_by_call(scored);
  if (frontier.empty()) {
    const bool heard = scored.size() > 0 && scored.dataset->sounds && !by_call;
    if (heard && scored.window_count() * elements(scored.dataset->inputs->shape()) * sizeof(float) <=
                     training_.machine.cache_bytes)
      validation_.keep_inputs();
    return whole;
  }
  const Plan front =
      compile(graph, {.batch = inference_batch(graph, training_.train.size(), threads),
                      .threads = threads,
                      .backend = training_.machine.backend,
                      .group = training_.machine.group,
                      .outputs = frontier,
                      .arithmetic = frozen_arithmetic(graph, training_.machine, whole.request.arithmetic)});
  const Features* known = features_at(training_, front, whole.request.arithmetic, storage_);
  std::optional<Executor> executor;
  const auto cache = [&](Feed& feed) {
    if (known && known->covers(feed.examples())) return feed.cache(*known);
    if (feed.examples().size() > 0)
      feed.cache(executor ? *executor : executor.emplace(front, Losses(), storage_), progress);
  };
  if (stage.method != Method::Solve) cache(train_);
  if (!by_call) cache(validation_);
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

const Batch& Stepper::step(std::span<const int> samples, const Random& random, float learning_rate,
                           std::span<const int> next) {
  last_samples_.assign(samples.begin(), samples.end());
  last_random_ = augment_ ? std::optional(random) : std::nullopt;
  if (ahead_ && next_batch_) {
    ahead_->finish();
    std::swap(batch_, *next_batch_);
    ahead_.reset();
  } else {
    train_.fill(samples, last_random_, batch_);
  }
  next_samples_.assign(next.begin(), next.end());
  if (next_batch_ && !next.empty()) ahead_.emplace(train_, next_samples_, last_random_, *next_batch_);
  if (holding_) holding_->add_targets(batch_);
  executor_.differentiate(batch_, rehearsal_.has_value(), ahead_ ? &*ahead_ : nullptr);
  check(batch_, executor_, train_, samples, last_random_);
  if (rehearsal_) rehearsal_->add_gradients(executor_, random.fork(~uint64_t{0} - samples.front()));
  updater_.step(learning_rate);
  if (averages_) executor_.add_to_sum(epoch_steps_ == 0);
  ++epoch_steps_;
  return batch_;
}

Tally Stepper::solve(int copies, const Progress& progress) {
  const Plan& plan = executor_.plan();
  require(can_solve_head(start_, training_.train.problems, training_.train.size()),
          "the run's head cannot be solved");
  std::vector<Features> views{
      training_.features && plan.request.arithmetic == training_.features->arithmetic
          ? *training_.features
          : measure_features(start_, training_.train, training_.machine, progress, plan.request.arithmetic)};
  while (training_.train.augmentation.any() && std::ssize(views) <= copies) {
    views.push_back(measure_features(start_, training_.train, training_.machine, progress, plan.request.arithmetic,
                                     Random(training_.recipe.seed).fork(views.size())));
  }
  for (const int sample : training_.train.indices) {
    if (!std::ranges::all_of(views.front().of(sample), [](float value) { return std::isfinite(value); }))
      throw Diverged(explain_divergence(start_, training_.objective, training_.train, sample, std::nullopt));
  }
  const SolvedHead head =
      solve_head(views, training_.train, *training_.train.problems.front()->loss(true), progress);
  const Operation& layer = start_.operations[find_head(start_).value_or(Head()).operation];
  for (const Parameter& parameter : plan.parameters) {
    float* values = executor_.parameters().data() + parameter.offset;
    if (parameter.tensor == layer.inputs[1]) std::ranges::copy(head.weights, values);
    if (parameter.tensor == layer.inputs[2]) std::ranges::copy(head.biases, values);
  }
  executor_.parameters_changed();
  executor_.agree_on_parameters();
  return head.tally;
}

Tally Stepper::blend(float share) {
  for (const Parameter& parameter : executor_.plan().parameters) {
    const std::vector<float> before = real_values(training_.graph.tensors[parameter.tensor]);
    float* weights = executor_.parameters().data() + parameter.offset;
    for (int64_t i = 0; i < parameter.size; ++i) weights[i] += share * (before[i] - weights[i]);
  }
  executor_.parameters_changed();
  train_.fill(some_of(training_.train.indices, batch_.losses.size()), std::nullopt, batch_);
  executor_.forward(batch_);
  Tally tally;
  tally.add(batch_);
  return tally;
}

Graph Stepper::current() const { return fold_batch_norm(executor_.graph(), start_); }

Graph Stepper::result() const {
  const bool averaged = averages_ && epoch_steps_ > 0;
  Graph graph = executor_.plan().graph;
  for (const Parameter& parameter : executor_.plan().parameters) {
    const float* first =
        executor_.array(averaged ? PlanArray::Sum : PlanArray::Parameters).data() + parameter.offset;
    std::vector<float> values(first, first + parameter.size);
    for (float& value : values) value /= static_cast<float>(averaged ? epoch_steps_ : 1);
    // Only the rounded weights were ever tried. What lies between their steps can ruin a float model.
    const auto stored = std::ranges::find(storage_, parameter.tensor, &WeightStorage::tensor);
    if (stored != storage_.end()) round_as_stored(*stored, values);
    set_real_values(graph.tensors[parameter.tensor], std::move(values));
  }
  return fold_batch_norm(graph, start_);
}

Moments Stepper::moments() const {
  Moments moments = updater_.moments();
  moments.epoch_steps = epoch_steps_;
  if (executor_.plan().request.norm_group > 0)
    moments.unfolded.assign(executor_.parameters().begin(), executor_.parameters().end());
  if (averages_ && epoch_steps_ > 0)
    moments.epoch_sum.assign(executor_.array(PlanArray::Sum).begin(), executor_.array(PlanArray::Sum).end());
  return moments;
}

Evaluation Stepper::validate(const Progress& progress) {
  if (training_.validation.size() == 0) {
    if (last_samples_.empty()) return {};
    executor_.forward(batch_);
    check(batch_, executor_, train_, last_samples_, last_random_);
    return {};
  }
  // A plan without gradients reuses its memory, which keeps it in cache.
  PlanRequest request = executor_.plan().request;
  request.trainable.clear();
  request.norm_group = 0;
  request.bfloat16 = false;
  request.outputs.clear();
  if (has_courses(training_.validation)) {
    request.group = nullptr;
    Evaluation evaluation = evaluate_clips(compile(result(), request), training_.validation, validation_, progress);
    if (!std::isfinite(evaluation.score.loss))
      throw Diverged(explain_divergence(result(), training_.objective, training_.validation,
                                        training_.validation.indices.front(), std::nullopt));
    return evaluation;
  }
  Executor executor = load(compile(result(), request));
  Batch batch(executor.plan(), true);
  Evaluator evaluator(training_.validation.problems, executor.plan(), true);
  validation_.each_batch(batch, [&](std::span<const int> samples) {
    executor.forward(batch);
    check(batch, executor, validation_, samples, std::nullopt);
    evaluator.add(batch, samples);
    if (progress) progress("Validating", evaluator.samples(), training_.validation.size());
  });
  return evaluator.finish();
}

}  // namespace hone
