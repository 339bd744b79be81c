// Every operator's cases on OpenCL, against the processor.
#include <algorithm>

#include "engine/plan/selection.h"
#include "tests/ops/cases.h"
#include "tests/support/devices.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

Plan plan_on(const Backend* backend, const Graph& graph, int batch) {
  return plan_training(graph, "all", batch, 2, Loss::MeanSquared, backend);
}

/// The outputs and then the gradients, after the weights have changed once.
std::vector<float> results_on(const Backend* backend, const Graph& graph, int samples = 5) {
  Executor executor = executor_for(plan_on(backend, graph, samples));
  Batch batch(executor.plan(), true);
  batch.size = samples;
  Random random(1);
  for (float& value : batch.inputs.span()) value = random.uniform(-1, 1);
  for (float& weight : executor.parameters()) weight *= 1.01F;
  executor.parameters_changed();
  executor.differentiate(batch);
  std::vector<float> results(batch.outputs.span().begin(), batch.outputs.span().end());
  for (const Parameter& parameter : executor.plan().parameters)
    std::ranges::copy(executor.gradient(parameter), std::back_inserter(results));
  return results;
}

void compare_cases(const TestDevice& device, uint64_t seeds, const std::set<std::string>& types = {}) {
  const int samples = device.simulated() ? 2 : 5;
  for (const Case& test : all_cases()) {
    for (uint64_t seed = 3; seed < 3 + (device.simulated() ? 1 : seeds); ++seed) {
      if (!types.empty() && !types.contains(test.type)) break;
      const Graph graph = build_case(test, seed).graph();
      // Oclgrind forgets what kernels wrote to a buffer once the host writes a part of it.
      if (device.simulated() &&
          !std::ranges::all_of(cut_into_segments(plan_on(&device, graph, 1)), &Segment::on_device))
        continue;
      const double error = distance(results_on(&device, graph, samples), results_on(nullptr, graph, samples));
      QVERIFY2(error < 1e-4, fmt::format("{}, seed {}: {}", test.type, seed, error).c_str());
    }
  }
}

/// Wider than any tile, with no size a multiple of one.
Graph wide_convolutions() {
  Net net({1, 5, 7, 6});
  return net.convolution(35, 3, "RELU").convolution(70, 1, "RELU").convolution(9, 1).graph();
}

}  // namespace

class BackendsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void every_case_gives_the_processors_results() { compare_cases(TestDevice(), 8); }

  void every_case_does_so_when_shared_with_the_processor_and_in_parts() {
    TestDevice device;
    device.claimed.buffer_bytes = 1;
    for (const int period : {2, 3}) {
      device.period = period;
      compare_cases(device, 1);
    }
  }

  void the_usual_operators_run_on_the_device() {
    std::set<std::string> missing{"ADD",
                                  "AVERAGE_POOL_2D",
                                  "BATCH_MATMUL",
                                  "CONCATENATION",
                                  "CONV_2D",
                                  "DEPTHWISE_CONV_2D",
                                  "DIV",
                                  "FULLY_CONNECTED",
                                  "GELU",
                                  "HARD_SWISH",
                                  "L2_POOL_2D",
                                  "LOGISTIC",
                                  "MAX_POOL_2D",
                                  "MEAN",
                                  "MIRROR_PAD",
                                  "MUL",
                                  "PAD",
                                  "PRELU",
                                  "RELU",
                                  "RESIZE_BILINEAR",
                                  "RESIZE_NEAREST_NEIGHBOR",
                                  "SLICE",
                                  "SOFTMAX",
                                  "STRIDED_SLICE",
                                  "SUB",
                                  "SUM",
                                  "TANH",
                                  "TRANSPOSE",
                                  "TRANSPOSE_CONV"};
    const std::set<std::string> wanted = missing;
    const TestDevice device;
    for (const Case& test : all_cases()) {
      const Plan plan = plan_on(&device, build_case(test, 3).graph(), 2);
      for (const int index : plan.forward) {
        const std::string& type = plan.graph.operations[index].type;
        QVERIFY2(plan.steps[index].on_device || !wanted.contains(type), type.c_str());
        missing.erase(type);
      }
    }
    QVERIFY(missing.empty());
  }

  void every_tiling_gives_the_same_bits() {
    const Graph graph = wide_convolutions();
    std::vector<float> first;
    for (int tiling = 0; tiling < opencl::kTilings; ++tiling) {
      const TestDevice device({.tiling = tiling, .clblast = false});
      const int samples = device.simulated() ? 1 : 9;
      const std::vector<float> results = results_on(&device, graph, samples);
      if (tiling == 0) first = results;
      QVERIFY(results == first && distance(results, results_on(nullptr, graph, samples)) < 1e-5);
    }
  }

  void clblast_gives_the_processors_results() {
    const TestDevice device({.clblast = true});
    compare_cases(device, 4, {"CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"});
    QVERIFY(distance(results_on(&device, wide_convolutions()), results_on(nullptr, wide_convolutions())) < 1e-5);
  }

  void the_processor_runs_what_the_device_lacks() {
    Net net({1, 4});
    const int skipped = net.dense(4, "RELU").last;
    const int inner = net.dense(4).last;
    const int branch = net.then("TANH").last;
    const Graph graph = net.then("ADD", {skipped}).reshape({1, 2, 2}).graph();
    TestDevice device;
    device.period = 2;
    const Plan plan = plan_on(&device, graph, 5);
    QCOMPARE(plan.steps[2].off_device, "it is left out");
    const std::vector<Segment> segments = cut_into_segments(plan);
    QCOMPARE(segments.size(), 3);
    QVERIFY(segments[0].on_device && !segments[1].on_device);
    QCOMPARE(segments[0].backward, (std::vector{1, 0}));
    QCOMPARE(segments[0].outputs, (std::vector{skipped, inner}));
    QCOMPARE(segments[2].inputs, (std::vector{skipped, branch}));

    // TANH's input and output, and their gradients.
    Executor executor = executor_for(plan);
    Batch batch(plan, false);
    batch.size = 5;
    executor.differentiate(batch);
    QCOMPARE(executor.copies(), 4);
  }
};

QTEST_APPLESS_MAIN(BackendsTest)
#include "backends_test.moc"
