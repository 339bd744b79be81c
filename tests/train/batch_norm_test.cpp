// Restored batch norm: the same function before and after, true gradients, and no trace of the threads.
#include <algorithm>

#include "engine/edit/restore_norm.h"
#include "engine/kernels/threads.h"
#include "engine/ops/batch_norm.h"
#include "engine/plan/selection.h"
#include "engine/train/evaluation.h"
#include "engine/train/norm_estimates.h"
#include "engine/train/optimizer.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

constexpr int kSamples = 11;

Graph network(const char* activation) {
  Net net({1, 6, 6, 3});
  const int first = net.convolution(5, 3, activation).last;
  net.then("DEPTHWISE_CONV_2D", {net.weights({1, 3, 3, 5}), net.weights({5})},
           make_options("DepthwiseConv2DOptions",
                        {{"stride_w", 1}, {"stride_h", 1}, {"fused_activation_function", activation}}));
  return net.convolution(5, 1).then("ADD", {first}).mean().dense(3).softmax().graph();
}

Examples noise() {
  Random random(1);
  std::vector<float> values(size_t{kSamples} * 6 * 6 * 3);
  for (float& value : values) value = 1 + random.normal();
  return all_samples(std::make_shared<const Dataset>(Dataset{samples_in_memory({6, 6, 3}, values)}));
}

std::vector<float> outputs_of(const Graph& graph) { return predict(graph, graph.outputs, noise(), Machine()); }

std::vector<float> gradients_on_noise(const Plan& plan) {
  Executor executor = executor_for(plan);
  Batch batch(plan, false);
  batch.size = kSamples;
  Random random(2);
  for (float& value : batch.inputs.span()) value = random.normal();
  for (int sample = 0; sample < kSamples; ++sample) batch.target(sample)[sample % 3] = 1;
  // The second time, the memory is not zeros.
  for (int time = 0; time < 2; ++time) executor.differentiate(batch);
  std::vector<float> all;
  for (const Parameter& parameter : plan.parameters) {
    if (parameter.offset < plan.weight_floats)
      std::ranges::copy(executor.gradient(parameter), std::back_inserter(all));
  }
  return all;
}

struct Restored {
  Graph before;
  Executor executor;
  Batch batch;

  Restored(const char* activation, int threads)
      : before(network(activation)), executor(executor_for(plan(threads))), batch(executor.plan(), false) {
    batch.size = kSamples;
    for (int sample = 0; sample < kSamples; ++sample) {
      noise().read(sample, std::nullopt, batch.input(sample));
      batch.target(sample)[sample % 3] = 1;
    }
  }

  Plan plan(int threads) const {
    PlanRequest request = plan_training(before, "all", kSamples, threads).request;
    Graph graph = before;
    request.trainable = restore_batch_norm(graph, request.trainable);
    request.outputs.clear();
    request.norm_group = 4;
    measure_estimates(graph, noise(), std::nullopt, threads, {});
    return compile(graph, request);
  }

  double loss() {
    executor.parameters_changed();
    executor.forward(batch);
    double sum = 0;
    for (const SampleLoss& one : batch.losses) sum += one.loss;
    return sum / kSamples;
  }

  void train(int steps, float rate) {
    Updater updater({.kind = OptimizerKind::Sgd}, executor);
    run_with_threads(executor.plan().request.threads, [&] {
      for (int step = 0; step < steps; ++step) {
        executor.differentiate(batch);
        updater.step(rate);
      }
    });
  }
};

}  // namespace

class BatchNormTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void restoring_leaves_the_function_and_the_indices() {
    const Restored net("RELU6", 1);
    const Graph& graph = net.executor.plan().graph;
    QCOMPARE(restored_operators(graph).size(), 3);
    QVERIFY(distance(outputs_of(graph), outputs_of(net.before)) < 1e-5);
    for (size_t index = 0; index < net.before.operations.size(); ++index)
      QCOMPARE(graph.operations[index].type, net.before.operations[index].type);
    const std::vector<int>& inputs = graph.operations.back().inputs;
    QCOMPARE(net.executor.plan().values[inputs[batch_norm::kGain]].gradient_shape, Shape{5});
    QVERIFY(!net.executor.plan().values[inputs[batch_norm::kEstimates]].gradient_shape);
  }

  void folding_gives_the_trained_function_with_the_original_operators() {
    Restored net("RELU", 1);
    net.train(5, 0.3F);
    const Graph folded = fold_batch_norm(net.executor.graph(), net.before);
    QVERIFY(folded.operations == net.before.operations);
    QVERIFY(distance(outputs_of(folded), outputs_of(net.before)) > 1e-2);
    QVERIFY(distance(outputs_of(folded), outputs_of(net.executor.graph())) < 1e-5);
  }

  void gradients_through_the_statistics_match_finite_differences() {
    Restored net("NONE", 2);
    net.executor.differentiate(net.batch);
    const Plan& plan = net.executor.plan();
    std::vector<float> found;
    std::vector<float> wanted;
    for (const Parameter& parameter : plan.parameters) {
      if (parameter.offset >= plan.weight_floats) continue;
      std::ranges::copy(net.executor.gradient(parameter), std::back_inserter(found));
      for (float& weight : net.executor.parameters().subspan(parameter.offset, parameter.size)) {
        constexpr float kStep = 4e-3F;
        const float start = std::exchange(weight, weight + kStep);
        const double above = net.loss();
        weight = start - kStep;
        wanted.push_back(static_cast<float>((above - net.loss()) / (2 * kStep)));
        weight = start;
      }
    }
    QVERIFY(distance(found, wanted) < 5e-3);
  }

  void the_groups_do_not_depend_on_the_threads() {
    Restored one("RELU", 1);
    one.train(4, 0.1F);
    for (const int threads : {2, 3, 8}) {
      Restored more("RELU", threads);
      more.train(4, 0.1F);
      QVERIFY(distance(more.executor.parameters(), one.executor.parameters()) < 1e-5);
    }
  }

  void slices_of_a_group_give_the_gradients_of_the_whole() {
    constexpr int kSide = 48;
    Net net({1, kSide, kSide, 3});
    net.convolution(24, 3, "RELU").convolution(8, 1, "RELU6");
    const int skipped = net.convolution(16, 3, "RELU").last;
    const auto slide = [&](int channels) {
      net.then("PAD", {net.integers({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0})});
      net.then(
          "DEPTHWISE_CONV_2D", {net.weights({1, 3, 3, channels}), net.weights({channels})},
          make_options(
              "DepthwiseConv2DOptions",
              {{"padding", "VALID"}, {"stride_w", 1}, {"stride_h", 1}, {"fused_activation_function", "RELU6"}}));
    };
    slide(16);
    const int wide = net.convolution(40, 1, "RELU").last;
    slide(40);
    net.convolution(16, 1).then("ADD", {skipped}).mean().dense(3).softmax();
    for (const char* layers : {"all", "last:4"}) {
      Graph graph = net.graph();
      PlanRequest request = plan_training(graph, layers, kSamples, 2).request;
      request.trainable = restore_batch_norm(graph, request.trainable);
      request.outputs.clear();
      request.norm_group = 6;
      const Plan sliced = compile(graph, request);
      request.keep_all = true;
      const Plan whole = compile(graph, request);
      for (const auto flag : {&Value::recomputed, &Value::mapped, &Value::passing, &Value::gradient_passing})
        QVERIFY(std::ranges::any_of(sliced.values, flag) && std::ranges::none_of(whole.values, flag));
      QVERIFY(distance(gradients_on_noise(sliced), gradients_on_noise(whole)) < 1e-4);
      // What someone else reads must be written.
      request.keep_all = false;
      request.outputs = {wide};
      QVERIFY(sliced.values[wide].mapped && !compile(graph, request).values[wide].mapped);
    }
  }

  void the_estimates_follow_the_data() {
    Restored net("RELU", 2);
    const Plan& plan = net.executor.plan();
    const int tensor = plan.graph.operations[restored_operators(plan.graph).front()].inputs[batch_norm::kEstimates];
    std::ranges::fill(net.executor.parameters().subspan(plan.weight_floats), 3.0F);
    net.train(80, 0);
    QVERIFY(distance(real_values(net.executor.graph().tensors[tensor]), real_values(plan.graph.tensors[tensor])) <
            0.02);
  }

  void a_shared_filter_gets_none() {
    Net net({1, 4, 4, 2});
    const Operation first = net.convolution(2, 1).graph().operations.front();
    Graph graph = net.then("CONV_2D", {first.inputs[1], net.weights({2})}, first.options).graph();
    QCOMPARE(restore_batch_norm(graph, {0, 1}), (std::vector{0, 1}));
  }
};

QTEST_GUILESS_MAIN(BatchNormTest)
#include "batch_norm_test.moc"
