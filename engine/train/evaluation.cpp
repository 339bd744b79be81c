#include "engine/train/evaluation.h"

#include <algorithm>

#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/train/clips.h"
#include "engine/train/feed.h"

namespace hone {

OutputResult finish_scoring(Scorer& scorer, const Tally& tally, std::vector<SampleResult> samples) {
  OutputResult result = scorer.finish();
  Score score = tally.score();
  score.metrics.insert(score.metrics.end(), result.score.metrics.begin(), result.score.metrics.end());
  result.score = std::move(score);
  result.samples = std::move(samples);
  return result;
}

Evaluator::Evaluator(const Problems& problems, const Plan& plan, bool keep_samples)
    : pooling_(plan, problems.front()->fires()), keep_samples_(keep_samples) {
  // A sample's outputs are the first prediction, and then the tensor that each loss reads.
  int64_t values_at = stored_floats(plan, plan.request.outputs.front());
  int64_t target_at = 0;
  for (const auto& problem : problems) {
    outputs_.push_back({problem, problem->scorer(), problem->loss(false), values_at, target_at});
    values_at += problem->size();
    target_at += problem->target_size();
  }
}

void Evaluator::add(const Batch& batch, std::span<const int> samples) {
  total_.add(batch);
  for (Output& output : outputs_) {
    std::vector<SampleResult> results(batch.size);
    std::vector<SampleLoss> losses(batch.losses.begin(), batch.losses.begin() + batch.size);
    const auto decode = [&](int i) {
      const float* values = batch.output(i).data() + output.values_at;
      const float* target = batch.target(i).data() + output.target_at;
      if (outputs_.size() > 1) {
        std::vector<float> scratch(output.loss->scratch_size());
        losses[i] = (*output.loss)(values, target, nullptr, 0, scratch.data());
      }
      results[i] = {.sample = samples[i],
                    .loss = batch.losses[i].loss,
                    .truth = output.problem->decode_target(target),
                    .predicted = output.problem->decode(values)};
      if (keep_samples_) results[i].chances = likeliest(results[i].predicted);
    };
    parallel_for(batch.size, std::ref(decode));
    for (int i = 0; i < batch.size; ++i) {
      SampleResult& result = results[i];
      output.tally.add(losses[i]);
      result.merit = output.scorer->add(result.truth, result.predicted);
      if (keep_samples_)
        output.samples.push_back({result.sample, result.loss, result.merit, abridged(result.truth),
                                  abridged(result.predicted), std::move(result.chances)});
    }
  }
}

void Evaluator::add(const Examples& examples, int sample, const Course& course) {
  Output& output = outputs_.front();
  const Problem& problem = *output.problem;
  std::vector<float> pooled(course.width);
  pooling_(course, pooled);
  std::vector<float> target(problem.target_size());
  examples.read(sample, std::nullopt, {}, target);
  std::vector<float> scratch(output.loss->scratch_size());
  const float* values = pooled.data() + output.values_at;
  const SampleLoss loss = (*output.loss)(values, target.data(), nullptr, 0, scratch.data());
  const Prediction truth = problem.decode_target(target.data());
  const Prediction predicted = problem.decode_course(course, values);
  const float merit = output.scorer->add(truth, predicted);
  for (Tally* tally : {&total_, &output.tally}) tally->add(problem.fires() ? SampleLoss{loss.loss, merit} : loss);
  if (keep_samples_)
    output.samples.push_back(
        {sample, loss.loss, merit, abridged(truth), abridged(predicted), likeliest(predicted)});
}

Evaluation Evaluator::finish() {
  Evaluation evaluation{.samples = samples()};
  for (Output& output : outputs_)
    evaluation.outputs.push_back(finish_scoring(*output.scorer, output.tally, std::move(output.samples)));
  evaluation.score = {total_.score().loss, evaluation.outputs.front().score.metrics};
  return evaluation;
}

int inference_batch(const Graph& graph, size_t samples, int threads) {
  int64_t floats = 1;
  for (const int tensor : graph.inputs) floats += elements(graph.tensors[tensor].shape);
  for (const int tensor : graph.outputs) floats += 3 * elements(graph.tensors[tensor].shape);
  const int64_t each = std::clamp<int64_t>((int64_t{1} << 20) / floats, 1, 64);
  return static_cast<int>(std::clamp<int64_t>(static_cast<int64_t>(samples), 1, each * threads));
}

Evaluation evaluate_clips(const Plan& plan, const Examples& clips, const Feed& windows, const Progress& progress) {
  require(clips.problems.size() == 1, "clips and calls can be scored at only one output");
  Evaluator evaluator(clips.problems, plan, true);
  each_course(plan, clips, windows, [&](int sample, const Course& course) {
    evaluator.add(clips, sample, course);
    if (progress) progress("Scoring", evaluator.samples(), clips.size());
  });
  return evaluator.finish();
}

Evaluation evaluate(const Graph& graph, const Examples& examples, const Machine& machine, const Progress& progress,
                    Arithmetic arithmetic) {
  if (examples.size() == 0 || examples.problems.empty()) return {};
  const Plan plan = compile(graph, {.batch = inference_batch(graph, examples.window_count(), machine.threads),
                                    .threads = machine.threads,
                                    .backend = machine.backend,
                                    .objective = joint_objective(examples.problems),
                                    .arithmetic = arithmetic});
  if (has_courses(examples)) return evaluate_clips(plan, examples, Feed(examples.by_window()), progress);
  Executor executor(plan, losses_of(examples.problems, false));
  Batch batch(executor.plan(), true);
  Evaluator evaluator(examples.problems, executor.plan(), true);
  Feed(examples).each_batch(batch, [&](std::span<const int> samples) {
    executor.forward(batch);
    evaluator.add(batch, samples);
    if (progress) progress("Scoring", evaluator.samples(), examples.size());
  });
  return evaluator.finish();
}

std::vector<float> predict(const Graph& graph, const std::vector<int>& tensors, const Examples& examples,
                           const Machine& machine, const Progress& progress, Arithmetic arithmetic,
                           const std::optional<Random>& random) {
  const Plan plan = compile(graph, {.batch = inference_batch(graph, examples.window_count(), machine.threads),
                                    .threads = machine.threads,
                                    .backend = machine.backend,
                                    .outputs = tensors,
                                    .arithmetic = arithmetic});
  std::vector<float> outputs;
  size_t done = 0;
  if (has_courses(examples)) {
    const Pooling pooling(plan, examples.fires);
    each_course(plan, examples, Feed(examples.by_window()), [&](int, const Course& course) {
      outputs.resize(outputs.size() + course.width);
      pooling(course, std::span(outputs).last(course.width));
      if (progress) progress("Predicting", ++done, examples.size());
    });
    return outputs;
  }
  Executor executor(plan);
  Batch batch(plan, true);
  Feed(examples).each_batch(
      batch,
      [&](std::span<const int> samples) {
        executor.forward(batch);
        outputs.insert(outputs.end(), batch.outputs.data(),
                       batch.outputs.data() + batch.size * batch.output_floats);
        if (progress) progress("Predicting", done += samples.size(), examples.size());
      },
      random);
  return outputs;
}

}  // namespace hone
