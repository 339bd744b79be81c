#include "engine/setup/quantization.h"

#include <Eigen/Core>
#include <algorithm>
#include <set>

#include "engine/data/split.h"
#include "engine/edit/head.h"
#include "engine/edit/precision/quantize.h"
#include "engine/model/error.h"
#include "engine/setup/delivery.h"

namespace hone {
namespace {

/// Logits outgrow their old range as the classes part. Export calibrates them anew, unless they are an output.
void free_logits(Task& task) {
  Graph& graph = task.model.graph();
  const Objective& objective = task.problems.front()->objective();
  const std::optional<Head> head = find_head(graph);
  if (!head || objective.tensor == objective.output) return;
  const Operation& layer = graph.operations[head->operation];
  const auto range = real_range(graph.tensors[objective.tensor]);
  const std::vector<int> ports = choose_graph(task.file, task.spec.focus).graph().outputs;
  if (!range || std::ranges::count(ports, objective.tensor) + std::ranges::count(ports, layer.outputs[0]) > 0)
    return;
  // A range from 0 stands in for a ReLU that the converter removed.
  if (range->first == 0 && layer.options.text("fused_activation_function") == "NONE") return;
  for (int index = head->operation, next = 0;; index = head->tail[next++]) {
    const int output = graph.operations[index].outputs[0];
    set_real_values(graph.tensors[output], {});
    if (output == objective.tensor) return;
  }
}

}  // namespace

bool has_precision(const Graph& graph, Precision precision) {
  if (has_activations(graph, DataType::Int16) && !has_activations(graph, DataType::Int8))
    return precision == Precision::Int16x8;
  return precision == Precision::Int8 && has_activations(graph, DataType::Int8);
}

void prepare_quantization(Task& task) {
  const RunSpec& spec = task.spec;
  const Graph& original = task.original.graph();
  const bool stays_quantized = spec.precision == Precision::Same || is_integer(spec.precision);
  const bool converts = is_integer(spec.precision) && !has_precision(original, spec.precision);
  require(!task.stream || spec.precision == Precision::Same ||
              (!converts && stays_quantized == has_activations(original, DataType::Int8)),
          "a streaming model keeps its precision. Leave out {}", keys::precision);
  task.storage.clear();
  // A first layer that has yet to absorb the standardization would be rounded as other values than will be stored.
  if (stays_quantized && !spec.input.standardization)
    task.storage = filter_storage(task.model.graph(), original, converts);
  if (spec.free_logits && (spec.has_new_head() || !has_precision(original, Precision::Int16x8))) free_logits(task);
}

const Tensor* quantized_input(const Graph& graph) {
  const std::vector<int> users = consumers(graph)[graph.inputs[0]];
  const Tensor* input = &graph.tensors[graph.inputs[0]];
  if (!input->quantized() && users.size() == 1 && graph.operations[users[0]].type == "QUANTIZE")
    input = &graph.tensors[graph.operations[users[0]].outputs[0]];
  return input->quantized() ? input : nullptr;
}

static std::string describe_clipping(const Task& task, const Examples& examples, std::string_view name) {
  const Graph& graph = task.original.graph();
  const Tensor* input = examples.dataset ? quantized_input(graph) : nullptr;
  const auto range = input ? real_range(*input) : std::nullopt;
  // The firmware clamps a front end's values in the same way.
  if (!range || examples.dataset->sounds) return "";
  const float step = input->quantization.scales[0];
  std::vector<float> sample(elements(examples.dataset->inputs->shape()));
  const Eigen::Map<const Eigen::ArrayXf> values(
      sample.data(), std::min(std::ssize(sample), elements(graph.tensors[graph.inputs[0]].shape)));
  const std::vector<int> samples = some_of(examples.indices, 1 + (1 << 21) / sample.size());
  double share = 0;
  Bounds found{INFINITY, -INFINITY};
  for (const int index : samples) {
    examples.read(index, std::nullopt, sample);
    const auto clipped = (values < range->first - step || values > range->second + step).count();
    share += static_cast<double>(clipped) / static_cast<double>(values.size() * std::ssize(samples));
    found = {std::min(found.low, values.minCoeff()), std::max(found.high, values.maxCoeff())};
  }
  // Calibration on a few samples leaves the outliers of others outside.
  if (share < 0.02) return "";
  return fmt::format(
      "{:.0f}% of the {}'s values are clipped: the model's input holds {:.2f}..{:.2f}, and the data "
      "{:.2f}..{:.2f}. "
      "Scale the data as the app does, or use {}.",
      100 * share, name, range->first, range->second, found.low, found.high, keys::precision.with("float32"));
}

std::string describe_clipping(const Task& task) {
  const std::string text = describe_clipping(task, task.train, "data");
  return text.empty() && task.spec.split.separate ? describe_clipping(task, task.validation, "validation data")
                                                  : text;
}

std::string describe_simulation(const Graph& graph) {
  const Plan plan = compile(graph, {.arithmetic = Arithmetic::Integer});
  std::set<std::string> types;
  for (const int index : plan.forward) {
    if (plan.steps[index].simulated) types.insert(graph.operations[index].type);
  }
  return types.empty()
             ? ""
             : fmt::format("Simulated in floating point, on the stored values, and so perhaps a step off: {}.",
                           fmt::join(types, ", "));
}

}  // namespace hone
