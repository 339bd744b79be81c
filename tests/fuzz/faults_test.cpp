// Input that could lead a reader, planning or a kernel astray, each for a whole kind.
#include "engine/data/readers/tables/sheet.h"
#include "engine/edit/head.h"
#include "engine/format/model_file.h"
#include "engine/ops/registry.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "tests/fuzz/targets.h"
#include "tests/support/models.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// Appends an operator without asking whether it can run.
void force(Net& net, const std::string& type, std::vector<int> inputs, Options options = {}) {
  const int output = net.graph().add({.name = "forced", .shape = {1}});
  net.graph().operations.push_back({type, std::move(inputs), {output}, std::move(options)});
  net.last = output;
}

std::string obstacle(Net& net) { return compile(net.graph(), {}).obstacle; }

}  // namespace

class Faults : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void an_input_that_a_kernel_ignores_may_not_vary() {
    for (const char* type : {"TANH", "RESHAPE"}) {
      Net net({1, 4});
      force(net, type, {net.weights({1}), net.last});
      QVERIFY(!obstacle(net).empty());
    }
  }

  void a_constant_that_a_kernel_has_built_in_is_not_trained() {
    Net net({1, 4});
    const int filter = net.weights({1, 4});
    const int axis = net.constant({1}, {1});
    net.then("FULLY_CONNECTED", {filter, axis}).then("SUM", {axis});
    const Plan plan = plan_training(net.graph(), "all", 1, 1);
    QCOMPARE(plan.parameters.size(), 1U);
    QCOMPARE(plan.parameters[0].tensor, filter);
  }

  void a_constant_that_is_no_weight_counts_as_memory() {
    Net net({1, 4});
    Graph& graph = net.dense(2).graph();
    graph.outputs.push_back(graph.add({.name = "state", .shape = {1 << 30}, .variable = true}));
    QVERIFY(compile(graph, {}).memory_bytes > int64_t{4} << 30);
  }

  void a_model_with_a_nan_option_equals_itself() {
    Net net({1, 4});
    force(net, "SOFTMAX", {net.last}, make_options("SoftmaxOptions", {{"beta", double{NAN}}}));
    const Model model = parse_model(serialize_model(net.model()));
    QVERIFY(model.graphs == parse_model(model.source).graphs);
  }

  void state_that_stores_nothing_is_read_as_zeros() {
    Net net({2, 3});
    const int axis = net.graph().add({.type = DataType::Int32, .shape = {1}, .variable = true});
    QCOMPARE(net.shape(net.then("SUM", {axis}).last), Shape{3});
  }

  void state_counts_towards_the_limit_of_planning() {
    Net net({1});
    force(net, "GATHER", {net.graph().add({.shape = {1 << 30}, .variable = true}), net.last});
    HONE_CONTAINS(obstacle(net), "computed while planning");
  }

  void folding_is_limited_by_its_work_and_not_only_its_size() {
    Net net({1});
    force(net, "LOCAL_RESPONSE_NORMALIZATION", {net.graph().add({.shape = {1 << 20}, .variable = true})},
          make_options("LocalResponseNormalizationOptions", {{"radius", 1 << 19}}));
    HONE_CONTAINS(obstacle(net), "computed while planning");
  }

  void a_quantized_range_must_hold_zero_and_be_finite() {
    for (const Quantization& stored : {Quantization{{1}, {128}}, {{1}, {INT64_MIN}}, {{3e38F}, {0}}}) {
      Net net({1, 4});
      Tensor& output = net.then("RELU").graph().tensors.back();
      output.type = DataType::Int8;
      output.quantization = stored;
      HONE_CONTAINS(obstacle(net), "scale or zero point");
    }
  }

  void a_long_product_needs_no_more_scratch_than_its_operands() {
    Net net({1, 100'000});
    net.then("BATCH_MATMUL", {net.weights({100'000, 1})});
    QCOMPARE(find_operator("BATCH_MATMUL")
                 ->implementation.describe(node_of(compile(net.graph(), {}), 0))
                 .traits()
                 .scratch,
             100'000);
  }

  void a_file_that_could_not_be_opened_is_not_written() {
    Model model = parse_model(serialize_model(Net({1, 4}).dense(2).model()));
    model.graph().tensors[1].quantization = {{INFINITY}, {0}};
    HONE_REFUSES(serialize_model(model), "infinite scale");
  }

  void a_union_that_holds_nothing_is_repacked() {
    Model model = parse_model(fuzz::flatbuffer_of("engine/model/tflite.fbs", R"({operator_codes: [{}], subgraphs: [{
      tensors: [{quantization: {details_type: CustomQuantization}, sparsity: {dim_metadata: [{array_indices_type: Int32Vector}]}}],
      operators: [{builtin_options_type: AddOptions, builtin_options_2_type: DilateOptions}]}]})",
                                                  "TFL3"));
    model.description = "changed";
    QCOMPARE(parse_model(serialize_model(model)).graph().operations, model.graph().operations);
  }

  void no_operator_reads_operands_that_it_lacks() {
    for (const Operator& known : all_operators()) {
      for (const std::vector<int>& inputs : {std::vector<int>(), {kNone}, {0}, {0, 0, 0}}) {
        Graph graph{
            .tensors = {{.shape = {1, 1, 1, 1}}}, .operations = {{std::string(known.type), inputs}}, .inputs = {0}};
        QCOMPARE(compile(graph, {}).steps[0].reason, "it has no output");
        graph.operations[0].outputs = {graph.add({})};
        QVERIFY(graph.operations[0].input(0) == 0 || compile(graph, {}).steps[0].support == Support::None);
      }
    }
  }

  void a_layer_with_computed_weights_is_no_head() {
    Net net({1, 4});
    QVERIFY(!find_head(net.then("FULLY_CONNECTED", {net.last}).graph()));
  }

  void a_quote_that_is_open_under_one_separator_leaves_the_others() {
    QCOMPARE(parse_sheet(to_bytes("a\t\"b,c\n1,2\n"), {}).separator, ',');
  }

  void work_past_the_limit_is_refused() {
    Net net({1 << 15, 1 << 15});
    force(net, "BATCH_MATMUL", {net.last, net.last});
    HONE_CONTAINS(obstacle(net), "2^40 multiply-adds");
  }
};

QTEST_GUILESS_MAIN(Faults)
#include "faults_test.moc"
