#include "engine/jobs/probe.h"

#include <algorithm>

#include "engine/kernels/threads.h"
#include "engine/train/stepper.h"

namespace hone {
namespace {

void sweep(const Task& task, const Progress& progress, RateProbe& probe) {
  constexpr int kSteps = 61;
  constexpr double kMemory = 0.8;
  Training training = task.training();
  training.train = training.train.by_window();
  training.machine.cache_bytes = 0;
  // The rate is for a run that is given one, and so takes plain steps.
  Stage stage = training.recipe.stages.back();
  stage.method = Method::Steps;
  stage.norm_group = 0;
  stage.averaged = false;
  Stepper stepper(training, training.graph, stage);
  Random random(training.recipe.seed);
  std::vector<int> order = training.train.indices;
  double mean = 0;
  for (int step = 0; step < kSteps; ++step) {
    random.shuffle(order);
    const auto rate = static_cast<float>(std::pow(10, -6 + step / 10.0));
    Tally tally;
    tally.add(
        stepper.step(std::span(order).first(std::min<size_t>(order.size(), training.recipe.batch)), random, rate));
    mean = kMemory * mean + (1 - kMemory) * tally.score().loss;
    probe.rates.push_back(rate);
    probe.losses.push_back(static_cast<float>(mean / (1 - std::pow(kMemory, step + 1))));
    if (step > 10 && probe.losses.back() > 3 * probe.losses[10]) return;
    if (progress) progress("Trying learning rates", step + 1, kSteps);
  }
}

}  // namespace

RateProbe probe_learning_rate(const Task& task, const Progress& progress) {
  RateProbe probe;
  try {
    run_with_threads(task.machine.threads, [&] { sweep(task, progress, probe); });
  } catch (const Diverged&) {
    if (probe.rates.empty()) throw;
  }
  // The first losses are means of too few batches to compare.
  const auto first = probe.losses.begin() + std::min<ptrdiff_t>(10, std::ssize(probe.losses) - 1);
  probe.suggested = probe.rates[std::min_element(first, probe.losses.end()) - probe.losses.begin()] / 10;
  return probe;
}

}  // namespace hone
