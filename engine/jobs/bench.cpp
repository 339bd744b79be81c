#include "engine/jobs/bench.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>

#include "engine/edit/restore_norm.h"
#include "engine/format/model_file.h"
#include "engine/kernels/threads.h"
#include "engine/model/error.h"
#include "engine/model/random.h"
#include "engine/problems/loss.h"
#include "engine/settings/keys.h"
#include "engine/setup/choose_compute.h"
#include "engine/setup/focus.h"
#include "engine/train/optimizer.h"

namespace hone {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void make_up(const Executor& executor, Batch& batch) {
  const Plan& plan = executor.plan();
  Random random(0);
  batch.size = plan.request.batch;
  for (int sample = 0; sample < batch.size; ++sample) {
    float* input = batch.input(sample).data();
    for (const int tensor : plan.request.inputs) {
      // 0 and 1 are valid as indices and as truth values.
      const bool real = plan.graph.tensors[tensor].real();
      input = std::generate_n(input, stored_floats(plan, tensor),
                              [&] { return real ? random.uniform() : static_cast<float>(random.integer(0, 1)); });
    }
    float* target = batch.target(sample).data();
    for (const Objective* objective : objectives(plan.request)) {
      const ClassLayout layout = class_layout(plan, *objective);
      const bool one_hot = objective->loss == Loss::CrossEntropy;
      for (int64_t position = 0; one_hot && position < layout.positions(); ++position) {
        target[layout.start(position) + random.integer(0, layout.classes - 1) * layout.inner] = 1;
      }
      if (!one_hot) std::generate_n(target, layout.size(), [&] { return random.uniform(); });
      target += layout.size();
    }
  }
}

Benchmark measure(const Plan& plan, double seconds, int least_steps) {
  Executor executor(plan, standard_losses(plan));
  Updater updater({}, executor);
  Batch batch(plan, false);
  make_up(executor, batch);
  std::vector<double> steps;
  std::vector<double> updates;
  const auto step = [&] {
    const auto start = Clock::now();
    executor.differentiate(batch);
    executor.wait();
    const auto middle = Clock::now();
    if (!plan.parameters.empty()) updater.step(1e-5F);
    executor.wait();
    steps.push_back(milliseconds_since(start));
    updates.push_back(milliseconds_since(middle));
  };
  step();
  steps.clear();
  updates.clear();
  for (const auto start = Clock::now();
       std::ssize(steps) < least_steps || milliseconds_since(start) < 1000 * seconds;)
    step();
  Benchmark result{median(steps), median(updates), static_cast<int>(steps.size()), executor.copies()};

  // Reading the clock around every operator costs time, so those steps are not among the timed ones.
  executor.set_timing(true);
  for (const int index : plan.forward) result.operators.push_back({.operation = index});
  const int profiled = seconds > 0 ? std::max(1, result.steps / 8) : 0;
  for (int i = 0; i < profiled; ++i) {
    step();
    for (OperatorStatistics& times : result.operators) {
      times.forward_ms += static_cast<float>(executor.time(times.operation).forward_ms / profiled);
      times.backward_ms += static_cast<float>(executor.time(times.operation).backward_ms / profiled);
    }
  }
  return result;
}

}  // namespace

Plan plan_benchmark(const Settings& settings, Timed timed) {
  Plan plan = plan_without_data(read_model(settings.model), settings, Recipe().batch);
  require(plan.obstacle.empty(), "{}: {}", settings.model.string(), plan.obstacle);
  PlanRequest request = plan.request;
  request.outputs.clear();
  request.bfloat16 = wants_bfloat16(settings[keys::compute].value_or(Compute::Float32), plan, request.backend);
  if (timed == Timed::Integers) {
    request.trainable.clear();
    request.arithmetic = Arithmetic::Integer;
  }
  if (timed == Timed::NormalizedStep) {
    require(!normalizable(plan, request.trainable).empty(), "none of the trained layers can have batch norm");
    request.trainable = restore_batch_norm(plan.graph, request.trainable);
    request.norm_group = kNormGroup;
  }
  return compile(plan.graph, request);
}

PlanRequest with_plain_losses(PlanRequest request) {
  request.outputs.clear();
  request.group = nullptr;
  if (!request.objective) return request;
  request.objective->target_floats = 0;
  for (Objective& other : request.objective->others) other.joined = false;
  return request;
}

Benchmark benchmark(const Plan& plan, double seconds, int least_steps) {
  Benchmark result;
  run_with_threads(plan.request.threads, [&] { result = measure(plan, seconds, least_steps); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  result.peak_rss_bytes = int64_t{usage.ru_maxrss} * 1024;
  return result;
}

}  // namespace hone
