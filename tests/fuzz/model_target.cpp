// A model file: read, planned, trained for a step, scored in integers, converted and written.
#include <algorithm>

#include "engine/edit/biases.h"
#include "engine/edit/flow/unroll.h"
#include "engine/edit/head.h"
#include "engine/edit/precision/quantize.h"
#include "engine/edit/precision/to_integers.h"
#include "engine/edit/precision/widen.h"
#include "engine/edit/tidy.h"
#include "engine/format/model_file.h"
#include "engine/plan/selection.h"
#include "engine/problems/loss.h"
#include "engine/train/clips.h"
#include "engine/train/optimizer.h"
#include "tests/fuzz/targets.h"
#include "tests/ops/cases.h"
#include "tests/support/sounds.h"

namespace hone::fuzz {
namespace {

std::vector<Bounds> any_ranges(const std::vector<int>& tensors) { return {tensors.size(), {-2, 3}}; }

/// A sound model may well be too slow to try thousands of times.
bool is_quick(const Plan& plan) { return plan.memory_bytes < 1 << 21 && plan.macs < 1 << 19; }

void fill(std::span<float> values, Random& random) {
  const bool wild = random.integer(0, 7) == 0;
  for (float& value : values) value = random.uniform(-2, 4);
  if (!wild || values.empty()) return;
  for (const float value : {NAN, INFINITY, -1e30F}) values[random.next() % values.size()] = value;
}

void run_batch(const Plan& plan, Random& random, const std::vector<WeightStorage>& storage = {}) {
  if (!is_quick(plan)) return;
  Executor executor(plan, standard_losses(plan), storage);
  Batch batch(plan, true);
  batch.size = plan.request.batch;
  fill(batch.inputs.span(), random);
  std::ranges::fill(batch.targets.span(), 0.5F);
  if (!plan.request.objective) return executor.forward(batch);
  executor.differentiate(batch);
  Updater({}, executor).step(0.01F);
}

/// With constant inputs every operator is folded, in buffers of its own. In an arena, a sanitizer sees no overrun.
void run_apart(Graph graph, Random& random) {
  for (const int input : std::exchange(graph.inputs, {})) {
    std::vector<float> values(elements(graph.tensors[input].shape));
    fill(values, random);
    set_real_values(graph.tensors[input], std::move(values));
  }
  compile(graph, {});
}

void convert(Model& model, Random& random) {
  const Graph original = model.graph();
  const int choice = random.integer(0, 5);
  if (choice == 0) {
    model.format = model.format == FileFormat::Circle ? FileFormat::TfLite : FileFormat::Circle;
    return add_missing_biases(model.graph());
  }
  if (choice == 1) {
    if (!why_untrainable(original).empty()) return;
    untie_biases(model.graph());
    if (const auto head = find_head(model.graph())) resize_head(model, *head, 3, 1);
    retie_biases(model.graph(), original);
    store_like(model, original, any_ranges);
  } else {
    widen_to_float(model);
  }
  if (choice == 2) store_as_float16(model.graph());
  if (choice == 3) store_as_integers(model, {}, any_ranges);
  remove_unused(model, original);
}

void run(const Bytes& file) {
  Model model = parse_model(file);
  Random random(content_hash(file.span()));
  const Graph& graph = model.graph();
  const Plan inference = compile(graph, {.batch = 2, .arithmetic = Arithmetic::Integer});
  const auto large = [](const Tensor& tensor) { return elements(tensor.shape) > 1 << 18; };
  const bool quick = is_quick(inference) && std::ranges::none_of(graph.tensors, large);
  accepts([&] { run_batch(inference, random); });
  accepts([&] {
    const Plan plan = plan_training(graph, "all", 3, 1);
    if (!quick || random.integer(0, 3) > 0 || !plan.obstacle.empty()) return run_batch(plan, random);
    PlanRequest rounded = plan.request;
    rounded.arithmetic = Arithmetic::Rounded;
    run_batch(compile(graph, rounded), random, filter_storage(graph, graph, true));
  });
  if (!quick) return;
  if (const std::shared_ptr<const Unrolled> unrolled = unroll(model)) {
    Model rolled = model;
    rolled.graph() = unrolled->graph;
    unrolled->roll_up(rolled);
    expect(rolled.graph().operations == graph.operations, "an unrolled graph has its calls again");
    accepts([&] { run_batch(plan_training(unrolled->graph, "all", 2, 1), random); });
  }
  if (const std::shared_ptr<const Streaming> stream = find_streaming(model)) {
    expect(stream->restore(stream->window).operations == graph.operations, "a window is a stream again");
    accepts([&] { run_batch(plan_call(*stream, stream->window, {}), random); });
    accepts([&] { run_batch(plan_training(stream->window, "all", 2, 1), random); });
  }
  if (random.integer(0, 1) == 0) return run_apart(graph, random);
  expect(serialize_model(model) == file, "an unchanged model is written as it was read");
  accepts([&] {
    convert(model, random);
    serialize_model(model);
  });
}

/// What no operator's case has: sparse and external weights, a signature, metadata and an attachment.
Bytes rare_fields() {
  Model model = parse_model(flatbuffer_of("engine/model/tflite.fbs", R"({
    version: 3, operator_codes: [{builtin_code: FULLY_CONNECTED}, {builtin_code: DENSIFY}],
    subgraphs: [{inputs: [0], outputs: [3], name: "main", tensors: [
      {shape: [1, 4], shape_signature: [-1, 4], name: "in"},
      {shape: [2, 4], type: INT8, buffer: 1, quantization: {scale: [0.5, 0.25], zero_point: [0, 0]},
       sparsity: {traversal_order: [0, 1, 2], block_map: [1], dim_metadata: [{dense_size: 2},
         {format: SPARSE_CSR, array_segments_type: Uint8Vector, array_segments: {values: [0, 1, 2]},
          array_indices_type: Int32Vector, array_indices: {values: [1, 0]}}, {dense_size: 2}]}},
      {shape: [2, 4], type: INT8, quantization: {scale: [0.5]}}, {shape: [1, 2], name: "out"},
      {shape: [2], buffer: 2}, {shape: [1], quantization: {details_type: CustomQuantization, details: {custom: [1]}}}],
      operators: [{opcode_index: 1, inputs: [1], outputs: [2], builtin_options_2_type: StablehloPadOptions,
                   builtin_options_2: {edge_padding_low: [1, 2]}},
                  {inputs: [0, 2, 4], outputs: [3], intermediates: [5], builtin_options_type: FullyConnectedOptions,
                   builtin_options: {fused_activation_function: RELU}}]}],
    buffers: [{}, {data: [1, 2, 3, 4]}, {offset: 8, size: 8}], metadata: [{name: "note", buffer: 1}],
    metadata_buffer: [1], signature_defs: [{signature_key: "serve", inputs: [{name: "x"}],
                                            outputs: [{name: "y", tensor_index: 3}]}]})",
                                          "TFL3"));
  model.attachments = {{"labels.txt", to_bytes("a\nb\n")}};
  return serialize_model(model);
}

std::vector<Bytes> seeds() {
  std::vector<Bytes> files{rare_fields(), serialize_model(testing::build_streaming_model())};
  for (const char* name : {"branch", "masked_sequences"})
    files.push_back(read_file(fmt::format("tests/peers/converted/{}.tflite", name)));
  for (const testing::Case& test : testing::all_cases()) {
    const bool unrolled =
        std::ranges::count(std::array{"IF", "STABLEHLO_COMPOSITE", "WHILE", "FIRST_STATE", "VARIABLE"}, test.type) >
        0;
    if (test.type == "BATCH_NORM" || unrolled) continue;  // No file holds these.
    // Of a few draws, the smallest is the quickest to try.
    std::vector<Bytes> draws;
    for (int seed = 0; seed < 4; ++seed) draws.push_back(serialize_model(testing::build_case(test, seed)));
    files.push_back(*std::ranges::min_element(draws, {}, &Bytes::size));
    Model model = parse_model(files.back());
    if (accepts([&] { store_as_integers(model, {}, any_ranges); })) files.push_back(serialize_model(model));
  }
  return files;
}

Bytes mutate(const Bytes& file, Dice& dice) {
  Bytes changed;
  if (!dice.one_in(5) && accepts([&] { changed = mutate_graph(file, dice); })) return changed;
  return dice.one_in(20) ? dice.scramble(file) : dice.overwrite(file, parse_model);
}

}  // namespace

Target model_target() { return {"model", run, seeds, mutate, 10000}; }

}  // namespace hone::fuzz
