// Strips change where activations lie, and nothing else.
#include <algorithm>

#include "engine/kernels/threads.h"
#include "engine/plan/selection.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

constexpr int kSamples = 3;

/// An inverted-residual block, whose window takes any of the ways to meet the image's edge.
void add_block(Net& net, Random& random, int outputs) {
  const int channels = random.integer(90, 200), stride = random.integer(1, 2), padding = random.integer(0, 2);
  net.convolution(channels, 1, "RELU6");
  if (padding == 2) net.then("PAD", {net.integers({4, 2}, {0, 0, random.integer(0, 1), 1, 0, 1, 0, 0})});
  net.then("DEPTHWISE_CONV_2D", {net.weights({1, 3, 3, channels}), net.weights({channels})},
           make_options("DepthwiseConv2DOptions", {{"padding", padding == 0 ? "SAME" : "VALID"},
                                                   {"stride_w", stride},
                                                   {"stride_h", stride},
                                                   {"fused_activation_function", "RELU6"}}));
  net.convolution(outputs, 1);
}

/// The outputs, and then any gradients.
std::vector<float> results_of(const Plan& plan) {
  Executor executor = executor_for(plan);
  Batch batch(plan, true);
  batch.size = kSamples;
  Random random(2);
  for (float& value : batch.inputs.span()) value = random.normal();
  run_with_threads(plan.request.threads,
                   [&] { plan.backward.empty() ? executor.forward(batch) : executor.differentiate(batch); });
  std::vector<float> all(batch.outputs.span().begin(), batch.outputs.span().end());
  for (const Parameter& parameter : plan.parameters)
    std::ranges::copy(executor.gradient(parameter), std::back_inserter(all));
  return all;
}

bool has_strips(const Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const Step& step) { return step.slicing.strips.size() > 1; });
}

}  // namespace

class StripsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void any_chain_gives_the_results_of_whole_images() {
    for (int seed = 0; seed < 24; ++seed) {
      Random random(seed);
      Net net({1, random.integer(40, 70), random.integer(40, 70), 4});
      add_block(net, random, seed % 2 == 0 ? 8 : 64);
      const int middle = net.last;
      add_block(net, random, 3);
      PlanRequest request{.batch = kSamples};
      if (seed % 3 > 0) request = plan_training(net.graph(), seed % 3 == 1 ? "all" : "last:2", kSamples, 1).request;
      if (seed % 4 == 1) request.outputs = {net.last, middle};
      const Plan cut = compile(net.graph(), request);
      request.keep_all = true;
      const Plan whole = compile(net.graph(), request);
      QVERIFY(has_strips(cut) && !has_strips(whole));
      QVERIFY(distance(results_of(cut), results_of(whole)) < 1e-5);
    }
  }

  void strips_serve_lanes_shards_and_rounding() {
    Random random(3);
    Net net({1, 48, 48, 4});
    add_block(net, random, 4);
    // So many weights give a shard several samples.
    net.mean().dense(2048).dense(256);
    for (const Operation& operation : std::span(net.graph().operations).first(2)) {
      Tensor& tensor = net.graph().tensors[operation.outputs[0]];
      tensor.type = DataType::Int8;
      tensor.quantization = {.scales = {6.0F / 255}, .zero_points = {-128}};
    }
    for (const int threads : {1, 2}) {
      for (const Arithmetic arithmetic : {Arithmetic::Float, Arithmetic::Rounded}) {
        PlanRequest request = plan_training(net.graph(), "all", kSamples, threads).request;
        request.arithmetic = arithmetic;
        const Plan cut = compile(net.graph(), request);
        request.keep_all = true;
        QVERIFY(has_strips(cut) && cut.shard > 1 && cut.lanes == threads);
        QVERIFY(distance(results_of(cut), results_of(compile(net.graph(), request))) < 1e-5);
      }
    }
  }

  void a_wide_activation_needs_room_for_a_few_rows() {
    Random random(1);
    Net net({1, 256, 64, 4});
    add_block(net, random, 4);
    const Plan plan = compile(net.graph(), {});
    QVERIFY(plan.arena < stored_floats(plan, plan.graph.operations[0].outputs[0]) / 4);
  }

  void a_dense_layer_takes_its_image_whole() {
    Net net({1, 40, 40, 4});
    net.convolution(64, 1, "RELU");
    net.then("FULLY_CONNECTED", {net.weights({5, 64})}, make_options("FullyConnectedOptions"));
    QVERIFY(distance(results_of(compile(net.graph(), {.batch = kSamples})),
                     results_of(compile(net.graph(), {.batch = kSamples, .keep_all = true}))) < 1e-5);
  }
};

QTEST_GUILESS_MAIN(StripsTest)
#include "strips_test.moc"
