#include <algorithm>

#include "engine/plan/arena.h"
#include "engine/plan/selection.h"
#include "engine/settings/message.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// 0 CONV_2D, 1 CONV_2D, 2 ADD of both, 3 MEAN, 4 FULLY_CONNECTED, 5 SOFTMAX.
Graph residual() {
  Net net({1, 16, 16, 3});
  const int first = net.convolution(8, 3, "RELU").last;
  return net.convolution(8, 3).then("ADD", {first}).mean().dense(5).softmax().graph();
}

}  // namespace

class PlanTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void shape_arithmetic_is_folded() {
    Net net({1, 2, 3});
    const int shape = net.apply("SHAPE", {net.last}, {}, {DataType::Int32});
    const int batch = net.apply("STRIDED_SLICE", {shape, net.integers({0}), net.integers({1}), net.integers({1})},
                                make_options("StridedSliceOptions", {{"shrink_axis_mask", 1}}), {DataType::Int32});
    const int wanted = net.apply("PACK", {batch, net.integers({}, {6})}, {}, {DataType::Int32});
    net.graph().operations.push_back({"RESHAPE", {net.last, wanted}, {net.graph().add({})}});
    net.last = net.graph().operations.back().outputs[0];
    const Plan plan = compile(net.graph(), {.batch = 7});
    QCOMPARE(plan.forward, std::vector{3});
    QCOMPARE(plan.shape(net.last), (Shape{7, 6}));
    QCOMPARE(plan.values[net.last].place, plan.values[0].place);
  }

  void widened_weights_stay_trainable() {
    Net net({1, 2});
    const int stored = net.graph().add(
        {.type = DataType::Float16, .shape = {1, 2}, .data = Bytes(std::vector<uint16_t>{0x3c00, 0x4000})});
    const int widened = net.apply("DEQUANTIZE", {stored});
    net.graph().operations.push_back({"FULLY_CONNECTED", {net.last, widened}, {net.graph().add({})}});
    net.last = net.graph().operations.back().outputs[0];
    const Plan plan = plan_training(net.graph(), "all", 1, 1);
    QVERIFY(plan.steps[0].folded);
    QCOMPARE(plan.parameters.size(), 1);
    QCOMPARE(plan.parameters[0].tensor, stored);
  }

  void frozen_layers_in_front_cost_nothing() {
    const Graph graph = residual();
    const Plan head = plan_training(graph, "head", 32, 2);
    QCOMPARE(head.backward, std::vector{4});
    QCOMPARE(head.trainable_weights, 5 * 8 + 5);
    for (int index = 0; index < 4; ++index) {
      const Value& output = head.values[graph.operations[index].outputs[0]];
      QVERIFY(!output.gradient_shape && output.gradient_place == kNone);
    }
    QCOMPARE(head.values[graph.operations[4].outputs[0]].gradient_shape, (Shape{32, 5}));
    QCOMPARE(head.values[graph.operations[4].inputs[1]].gradient_shape, (Shape{5, 8}));
    QCOMPARE(head.backward_macs, 5 * 8);
  }

  void frozen_layers_behind_pass_gradients_on() {
    const Plan plan = plan_training(residual(), "0", 4, 1);
    QCOMPARE(plan.backward, (std::vector{4, 3, 2, 1, 0}));
    QCOMPARE(plan.steps[1].flows, (std::vector{Flow::Accumulate, Flow::None, Flow::None}));
    QCOMPARE(plan.steps[2].flows, (std::vector{Flow::Write, Flow::Write}));
    QCOMPARE(plan.values[plan.graph.operations[0].outputs[0]].gradient_terms, 2);
  }

  void broadcasting_names_the_axes_that_it_sums() {
    Net net({1, 4, 5, 3});
    const int full = net.convolution(6, 1).last;
    const Plan plan = plan_training(net.mean().then("MUL", {full}).graph(), "all", 2, 1);
    QCOMPARE(plan.steps[2].reduced_axes, (std::vector<std::vector<int>>{{1, 2}, {}}));
    QCOMPARE(plan.values[plan.graph.operations[2].inputs[0]].gradient_shape, (Shape{2, 6}));
  }

  void activation_memory_follows_the_shard() {
    QCOMPARE(plan_training(residual(), "all", 3200, 2).arena, plan_training(residual(), "all", 32000, 2).arena);
  }

  void buffers_in_use_together_never_overlap() {
    Random random(3);
    std::vector<Lifetime> buffers(200);
    int64_t total = 0;
    for (Lifetime& buffer : buffers) {
      buffer = {random.integer(1, 100), random.integer(0, 100)};
      buffer.last = buffer.first + random.integer(0, 10);
      total += buffer.size;
    }
    const int64_t size = place_in_arena(buffers);
    QVERIFY(size < total / 4);
    for (const Lifetime& one : buffers) {
      QVERIFY(one.place + one.size <= size);
      for (const Lifetime& other : buffers) {
        const bool together = &one != &other && one.first <= other.last && other.first <= one.last;
        QVERIFY(!together || one.place + one.size <= other.place || other.place + other.size <= one.place);
      }
    }
  }

  void what_cannot_run_is_named_and_the_rest_is_shown() {
    Graph graph = residual();
    graph.operations[1] = {.type = "Mystery",
                           .inputs = graph.operations[1].inputs,
                           .outputs = graph.operations[1].outputs,
                           .custom = true};
    const Plan plan = plan_training(graph, "all", 2, 1);
    QCOMPARE(plan.steps[1].support, Support::None);
    QCOMPARE(plan.shape(graph.outputs[0]), (Shape{2, 5}));
    HONE_CONTAINS(why_untrainable(graph), "Mystery #1");

    graph = residual();
    graph.operations[0].options.set("stride_w", 0);
    HONE_CONTAINS(why_untrainable(graph), "CONV_2D #0: its stride_w is 0");
    graph.operations = {{.type = "ethos-u", .inputs = graph.inputs, .outputs = graph.outputs, .custom = true}};
    HONE_CONTAINS(why_untrainable(graph), "before compilation");
  }

  void an_open_size_that_does_not_fit_names_its_remedy() {
    Net net({1, 1, 8, 3});
    Graph graph = net.convolution(2, 3).graph();
    graph.operations[0].options.set("padding", "VALID");
    QVERIFY(with_flags(why_untrainable(graph)).find("--input-shape") == std::string::npos);
    graph.tensors[graph.inputs[0]].signature = {1, -1, 8, 3};
    HONE_CONTAINS(with_flags(why_untrainable(graph)), "--input-shape");
  }

  void a_scalar_trains_only_when_its_operator_is_named() {
    Net net({1, 4});
    const int scalar = net.graph().add(float_constant("gain", {}, {2}));
    const Graph graph = net.dense(3).then("MUL", {scalar}).graph();
    for (const char* which : {"all", "head", "0-1"})
      QCOMPARE(plan_training(graph, which, 1, 1).trainable_weights, 15);
    QCOMPARE(plan_training(graph, "0,1", 1, 1).trainable_weights, 16);
    QCOMPARE(describe_selection(plan_training(graph, "1", 1, 1), {0, 1}), "0,1");
    QCOMPARE(describe_selection(compile(graph, {}), {0, 1}), "all");
  }

  void a_gradient_replaces_an_activation_that_only_one_layer_reads() {
    Net net({1, 8, 8, 3});
    const int first = net.convolution(8, 3, "RELU").last;
    const int second = net.convolution(8, 1, "RELU").last;
    const Plan plan = plan_training(net.convolution(8, 1).then("ADD", {second}).graph(), "all", 1, 1);
    QVERIFY(plan.values[first].gated && !plan.values[second].gated);
    QCOMPARE(plan.values[first].gradient_place, plan.values[first].place);
  }

  void selections_are_read_and_written() {
    const Plan plan = compile(residual(), {});
    QCOMPARE(select_operators(plan, "last:2"), (std::vector{1, 4}));
    QCOMPARE(select_operators(plan, "0,2-5"), (std::vector{0, 4}));
    for (const char* text : {"all", "none", "head", "last:2", "0-1", "0,4"})
      QCOMPARE(describe_selection(plan, select_operators(plan, text)), text);
    HONE_REFUSES(select_operators(plan, "9"), "only 6");
    HONE_REFUSES(select_operators(plan, "2"), "no operator with weights");
  }
};

QTEST_APPLESS_MAIN(PlanTest)
#include "plan_test.moc"
