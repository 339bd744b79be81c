#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/edit/head.h"
#include "engine/edit/quantize.h"
#include "engine/project/fitting.h"

namespace hone {

void prepare_quantization(Task& task) {
  Graph& graph = task.model.graph();
  const std::string precision = task.settings.text("precision");
  if (precision.starts_with("float")) return;
  const bool converts = precision == "int8" && !has_int8_activations(task.original.graph());
  // A first layer that has yet to absorb the standardization would be rounded as other values than will be stored.
  if (!task.scaled_features) task.storage = filter_storage(graph, task.original.graph(), converts);

  // Logits outgrow their old range as the classes part. Export calibrates them anew, unless they are the output.
  const std::optional<Head> head = find_head(graph);
  if (!head || task.objective.tensor == task.objective.output || task.settings.text("train") == "none") return;
  const std::string activation = graph.operations[head->operation].options.text("fused_activation_function");
  const auto range = real_range(graph.tensors[task.objective.tensor]);
  if (!range || (range->first == 0 && activation == "NONE")) return;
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
