#include "engine/train/rehearsal.h"

#include <algorithm>

#include "engine/data/transforms/distort.h"
#include "engine/train/evaluation.h"
#include "engine/train/tally.h"

namespace hone {
namespace {

/// Seeds of training are below 2^31, so no run trains on the probes.
constexpr uint64_t kProbeSeed = uint64_t{1} << 40;

Examples distorted(const Examples& train, size_t count, uint64_t seed) {
  Examples examples =
      all_samples(std::make_shared<const Dataset>(distorted_samples(*train.dataset, train.indices, count, seed)));
  examples.normalization = train.normalization;
  return examples;
}

}  // namespace

Examples probes_for(const Examples& train, size_t count) { return distorted(train, count, kProbeSeed); }

Teacher::Teacher(const Training& training, int batch)
    : executor_(compile(training.untouched, {.batch = batch,
                                             .threads = training.machine.threads,
                                             .backend = training.machine.backend,
                                             .outputs = {training.untouched_logits}})),
      batch_(executor_.plan(), true) {}

void Teacher::answer(Batch& batch) {
  batch_.size = batch.size;
  batch_.deal = batch.deal;
  std::copy_n(batch.inputs.data(), batch.size * batch.input_floats, batch_.inputs.data());
  executor_.forward(batch_);
  for (int sample = 0; sample < batch.size; ++sample) {
    std::ranges::fill(batch.target(sample), Problem::kNoAnswer);
    std::ranges::copy(batch_.output(sample), batch.target(sample).begin());
  }
}

Rehearsal::Rehearsal(const Training& training, const Plan& plan, float strength)
    : strength_(strength),
      teacher_(training, plan.request.batch),
      distorted_(distorted(training.train, size_t{1} << 18, training.recipe.seed)),
      old_(training.old),
      imitation_{training.train.problems.front()->imitation()},
      plain_(losses_of(training.train.problems, false)),
      batch_(plan, false),
      samples_(plan.request.batch) {}

void Rehearsal::draw(const Feed& feed, Random& random, bool with_targets) {
  const std::vector<int>& all = feed.examples().indices;
  for (int& sample : samples_) sample = all[random.next() % all.size()];
  feed.fill(samples_, random.fork(0), batch_);
  if (!with_targets) teacher_.answer(batch_);
}

void Rehearsal::add_gradients(Executor& executor, Random random) {
  draw(distorted_, random, false);
  executor.add_gradient(batch_, imitation_, strength_);
  if (old_.examples().size() == 0) return;
  const bool labelled = !old_.examples().targets.empty();
  draw(old_, random, labelled);
  executor.add_gradient(batch_, labelled ? plain_ : imitation_, std::min(strength_, 1.0F));
}

double measure_agreement(const Training& training, const Graph& graph, Arithmetic arithmetic) {
  constexpr size_t kProbes = 96;
  const int threads = training.machine.threads;
  const int size = inference_batch(graph, kProbes, threads);
  Teacher teacher(training, size);
  Executor executor(compile(graph, {.batch = size,
                                    .threads = threads,
                                    .backend = training.machine.backend,
                                    .objective = training.objective,
                                    .arithmetic = arithmetic}),
                    {training.train.problems.front()->imitation()});
  Batch batch(executor.plan(), false);
  Tally tally;
  Feed(probes_for(training.train, kProbes)).each_batch(batch, [&](std::span<const int>) {
    teacher.answer(batch);
    executor.forward(batch);
    tally.add(batch);
  });
  return tally.score().accuracy();
}

}  // namespace hone
