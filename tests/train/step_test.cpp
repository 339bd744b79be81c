#include <algorithm>
#include <atomic>

#include "engine/backends/memory.h"
#include "engine/kernels/control_groups.h"
#include "engine/kernels/threads.h"
#include "engine/plan/selection.h"
#include "engine/problems/loss.h"
#include "engine/train/evaluation.h"
#include "engine/train/feed.h"
#include "engine/train/optimizer.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

std::atomic<int> allocations = 0;

Graph small_network() {
  Net net({1, 24, 24, 3});
  const int first = net.convolution(24, 3, "RELU").last;
  return net.convolution(24, 3).then("ADD", {first}).mean().dense(5).softmax().graph();
}

Batch random_batch(const Plan& plan) {
  Batch batch(plan, true);
  Random random(1);
  batch.size = plan.request.batch;
  for (float& value : batch.inputs.span()) value = random.normal();
  for (int sample = 0; sample < batch.size; ++sample) batch.target(sample)[sample % batch.target_floats] = 1;
  return batch;
}

std::vector<float> after_three_steps(int batch_size, int threads) {
  Executor executor = executor_for(plan_training(small_network(), "all", batch_size, threads));
  Updater updater({.kind = OptimizerKind::Sgd}, executor);
  Batch batch = random_batch(executor.plan());
  run_with_threads(threads, [&] {
    for (int step = 0; step < 3; ++step) {
      executor.differentiate(batch);
      updater.step(0.1F);
    }
  });
  return {executor.parameters().begin(), executor.parameters().end()};
}

/// One weight, from `start`, after steps with these gradients.
float stepped(const Optimizer& optimizer, float start, const std::vector<float>& gradients, float rate) {
  Net net({1, 1});
  Executor executor = executor_for(
      plan_training(net.then("FULLY_CONNECTED", {net.constant({1, 1}, {start})}).graph(), "all", 1, 1));
  Updater updater(optimizer, executor);
  Batch batch = random_batch(executor.plan());
  for (const float gradient : gradients) {
    executor.differentiate(batch);
    executor.array(PlanArray::Gradients)[0] = gradient;
    updater.step(rate);
  }
  return executor.parameters()[0];
}

struct Measured {
  float loss;
  std::vector<float> gradient;
};

Measured measure(const Objective& objective, const ClassLayout& layout, const std::vector<float>& values,
                 const std::vector<float>& target, const std::vector<float>& weights = {}) {
  Measured result{0, values};
  result.loss = StandardLoss(objective, layout, Answers::OnePerPosition, weights)(
                    values.data(), target.data(), result.gradient.data(), 1, Buffer(layout.classes).data())
                    .loss;
  return result;
}

}  // namespace

// The sanitizers bring their own allocator.
#ifndef HONE_SANITIZED
extern "C" void* __libc_malloc(size_t size);  // NOLINT
extern "C" void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif

class StepTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void losses_have_their_textbook_values() {
    const std::vector<float> values{1, 2, 4};
    const std::vector<float> target{0, 1, 0};
    const auto loss = [&](const Objective& objective) { return measure(objective, {1, 3}, values, target).loss; };
    HONE_NEAR(loss({Loss::MeanSquared}), 6, 1e-6);
    HONE_NEAR(loss({Loss::MeanAbsolute}), 2, 1e-6);
    HONE_NEAR(loss({Loss::Huber}), 1.5, 1e-6);
    const double log_sum = std::log(std::exp(1) + std::exp(2) + std::exp(4));
    HONE_NEAR(loss({Loss::CrossEntropy}), log_sum - 2, 1e-6);
    HONE_NEAR(loss({.loss = Loss::CrossEntropy, .label_smoothing = 0.3F}), log_sum - (0.1 * 1 + 0.8 * 2 + 0.1 * 4),
              1e-6);
    HONE_NEAR(loss({Loss::BinaryCrossEntropy}),
              (std::log(1 + std::exp(1)) + std::log(1 + std::exp(-2)) + std::log(1 + std::exp(4))) / 3, 1e-6);
    HONE_NEAR(measure({Loss::CrossEntropy}, {1, 3}, values, target, {1, 5, 1}).loss, 5 * (log_sum - 2), 1e-5);
    HONE_NEAR(measure({Loss::CrossEntropy}, {1, 2}, {-500, 500}, {1, 0}).loss, 1000, 0);
    // Two positions, with the classes along the first axis.
    HONE_NEAR(measure({Loss::CrossEntropy}, {1, 3, 2}, {1, 0, 2, 0, 4, 0}, {0, 1, 1, 0, 0, 0}).loss,
              log_sum - 2 + std::log(3), 1e-6);
  }

  void loss_gradients_match_finite_differences() {
    const std::vector<float> values{0.3F, -1.2F, 2.1F, 0.6F, -0.4F, 1.7F};
    const std::vector<float> target{0.2F, 0, 0.7F, 1, 0.1F, 0};
    for (const Loss loss :
         {Loss::MeanSquared, Loss::CrossEntropy, Loss::BinaryCrossEntropy, Loss::MeanAbsolute, Loss::Huber}) {
      const auto at = [&](const std::vector<float>& point) {
        return measure({.loss = loss, .beta = 0.7F, .label_smoothing = 0.1F}, {1, 3, 2}, point, target, {1, 2, 3});
      };
      for (size_t i = 0; i < values.size(); ++i) {
        std::vector<float> above = values;
        std::vector<float> below = values;
        above[i] += 0.01F;
        below[i] -= 0.01F;
        HONE_NEAR(at(values).gradient[i], (at(above).loss - at(below).loss) / 0.02, 1e-3);
      }
    }
  }

  void optimizers_follow_their_formulas() {
    using enum OptimizerKind;
    HONE_NEAR(stepped({Adam}, 0, {1e-6F}, 1e-3F), -2.4025e-4, 1e-8);
    HONE_NEAR(stepped({Adam}, 0, {1, -3}, 0.1F),
              -0.1 + 0.1 * std::sqrt(0.001999) / 0.19 * 0.21 / std::sqrt(0.009999), 1e-5);
    HONE_NEAR(stepped({.kind = AdamW, .weight_decay = 0.5F}, 2, {1}, 0.1F), 2 * 0.95 - 0.1, 1e-5);
    HONE_NEAR(stepped({.kind = Sgd, .momentum = 0.9F}, 0, {1, 1}, 0.1F), -0.29, 1e-6);
    HONE_NEAR(stepped({.kind = Sgd, .weight_decay = 0.5F}, 2, {1}, 0.1F), 1.8, 1e-6);
    HONE_NEAR(stepped({.kind = Sgd, .clip_norm = 2}, 0, {50, 1}, 0.1F), -0.3, 1e-6);
  }

  void schedules_warm_up_and_decay() {
    const Stage cosine{.epochs = 3, .learning_rate = 1, .schedule = Schedule::Cosine, .warmup_epochs = 1};
    HONE_NEAR(learning_rate(cosine, 0, 10), 0.1, 1e-6);
    HONE_NEAR(learning_rate(cosine, 10, 10), 1, 1e-6);
    HONE_NEAR(learning_rate(cosine, 20, 10), 0.5, 1e-6);
    HONE_NEAR(learning_rate({.epochs = 4, .learning_rate = 1, .schedule = Schedule::Step}, 25, 10), 0.1, 1e-6);
  }

  void wilsons_interval_has_its_published_value() {
    HONE_NEAR(confidence_interval(81.0 / 263, 263).first, 0.2553, 1e-4);
    HONE_NEAR(confidence_interval(81.0 / 263, 263).second, 0.3662, 1e-4);
  }

  void threads_repeat_their_bits_and_agree_to_rounding() {
    for (const int batch : {1, 5, 37}) {
      QCOMPARE(after_three_steps(batch, 2), after_three_steps(batch, 2));
      for (const int threads : {2, 16})
        QVERIFY(distance(after_three_steps(batch, threads), after_three_steps(batch, 1)) < 1e-5);
    }
  }

  void a_short_batch_leaves_nothing_of_the_last_one() {
    Executor wide = executor_for(plan_training(small_network(), "all", 8, 4));
    Executor narrow = executor_for(plan_training(small_network(), "all", 2, 1));
    Batch batch = random_batch(wide.plan());
    wide.differentiate(batch);
    batch.size = 2;
    wide.differentiate(batch);
    narrow.differentiate(batch);
    for (const Parameter& parameter : wide.plan().parameters)
      QVERIFY(distance(wide.gradient(parameter), narrow.gradient(parameter)) < 1e-5);
  }

  void a_batch_that_is_read_ahead_is_the_same_however_far_that_came() {
    constexpr int kSize = 9;
    Executor executor = executor_for(plan_training(small_network(), "all", kSize, 2));
    Batch training = random_batch(executor.plan());
    const std::vector<float> values(training.inputs.span().begin(), training.inputs.span().end());
    const Feed feed(all_samples(std::make_shared<const Dataset>(Dataset{samples_in_memory({24, 24, 3}, values)})));
    const std::vector samples{8, 2, 5, 0, 7, 3, 1};
    std::vector<float> wanted;
    for (const int sample : samples) std::ranges::copy(training.input(sample), std::back_inserter(wanted));
    for (int early = 0; early <= kSize; ++early) {
      Batch next(executor.plan(), false);
      Filling filling(feed, samples, std::nullopt, next);
      for (int piece = 0; piece < early; ++piece) QCOMPARE(filling.advance(), piece < std::ssize(samples));
      run_with_threads(2, [&] {
        executor.differentiate(training, false, &filling);
        filling.finish();
      });
      QCOMPARE(next.size, std::ssize(samples));
      QVERIFY(std::ranges::equal(next.inputs.span().first(wanted.size()), wanted));
    }
  }

  void the_tightest_control_group_limits_the_memory() {
    const Scratch root;
    const uint64_t machine = memory_limit(root / "");
    root.write("proc/self/cgroup", "0::/outer/inner\n");
    root.write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
    QCOMPARE(memory_limit(root / ""), machine);
    root.write("sys/fs/cgroup/outer/memory.max", "3000000\n");
    QCOMPARE(memory_limit(root / ""), 3'000'000);

    // A container under version 1 sees its own group at the top, and the host's name for it.
    root.write("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n0::/\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
    QCOMPARE(memory_limit(root / ""), 2'000'000);
  }

  void the_tightest_quota_limits_the_cores() {
    const Scratch root;
    root.write("proc/self/cgroup", "0::/outer/inner\n");
    root.write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
    QVERIFY(!group_cores(root / ""));
    root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
    root.write("sys/fs/cgroup/outer/cpu.max", "150000 100000\n");
    QCOMPARE(group_cores(root / ""), 1.5);

    root.write("proc/self/cgroup", "6:cpuset:/\n5:cpu,cpuacct:/docker/abc\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    QVERIFY(!group_cores(root / ""));
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    QCOMPARE(group_cores(root / ""), 4);
  }

  void a_step_allocates_nothing() {
    const int at_start = allocations;
    Executor executor = executor_for(plan_training(small_network(), "all", 8, 2));
    Updater updater({.clip_norm = 1}, executor);
    Batch batch = random_batch(executor.plan());
    if (allocations == at_start) QSKIP("allocations cannot be counted in this build");
    // TBB allocates while its workers start, whenever that is; a step that allocated would do so every time.
    int fewest = INT_MAX;
    for (int step = 0; step < 20; ++step) {
      const int before = allocations;
      executor.differentiate(batch);
      updater.step(1e-3F);
      fewest = std::min(fewest, allocations - before);
    }
    QCOMPARE(fewest, 0);
  }
};

QTEST_APPLESS_MAIN(StepTest)
#include "step_test.moc"
