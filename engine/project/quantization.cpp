#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/edit/head.h"
#include "engine/edit/quantize.h"
#include "engine/model/error.h"
#include "engine/project/fitting.h"
#include "engine/project/focus.h"

namespace hone {

void prepare_quantization(Task& task) {
  Graph& graph = task.model.graph();
  const std::string precision = task.settings.text("precision");
  const bool stays = !precision.starts_with("float");
  const auto wide = [](const Tensor& tensor) {
    return tensor.quantized() && tensor.type == DataType::Int16 && !tensor.constant();
  };
  const std::optional<Head> old_head = find_head(task.original.graph());
  const bool sixteen =
      old_head && wide(task.original.graph().tensors[graph.operations[old_head->operation].outputs[0]]);
  require(!stays || !task.new_outputs ||
              (!sixteen && !wide(task.original.graph().tensors[task.original.graph().outputs[0]])),
          "Hone cannot make a new head with 16-bit activations. Use --classes keep, or --precision float32");
  const bool converts = precision == "int8" && !has_int8_activations(task.original.graph());
  // A first layer that has yet to absorb the standardization would be rounded as other values than will be stored.
  if (stays && !task.scaled_features) task.storage = filter_storage(graph, task.original.graph(), converts);

  // Logits outgrow their old range as the classes part. Export calibrates them anew, unless they are the output.
  const std::optional<Head> head = find_head(graph);
  if (!head || task.objective.tensor == task.objective.output || task.settings.text("train") == "none") return;
  const std::string activation = graph.operations[head->operation].options.text("fused_activation_function");
  const auto range = real_range(graph.tensors[task.objective.tensor]);
  const std::vector<int> ports = choose_graph(task.file, task.settings).graph().outputs;
  const bool port = std::ranges::count(ports, task.objective.tensor) +
                        std::ranges::count(ports, graph.operations[head->operation].outputs[0]) >
                    0;
  if (!range || port || sixteen || (range->first == 0 && activation == "NONE")) return;
  for (int index = head->operation, next = 0;; index = head->tail[next++]) {
    const int output = graph.operations[index].outputs[0];
    set_real_values(graph.tensors[output], {});
    if (output == task.objective.tensor) return;
  }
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
