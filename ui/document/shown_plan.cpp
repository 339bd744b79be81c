#include "ui/document/shown_plan.h"

#include "engine/plan/selection.h"

namespace hone::ui {

Plan plan_to_show(const Model& model, const Settings& settings, const Task* task,
                  const std::optional<std::vector<int>>& trainable) {
  if (!task) return plan_without_data(model, settings, Recipe().batch);
  const Graph& graph = task->model.graph();
  PlanRequest request{
      .batch = task->spec.recipe.batch, .threads = task->machine.threads, .objective = task->objective()};
  if (trainable) {
    request.trainable = *trainable;
  } else if (settings.has(keys::train)) {
    request.trainable = select_operators(compile(graph, {}), settings.text(keys::train));
  } else if (!task->spec.recipe.stages.empty()) {
    request.trainable = task->spec.recipe.stages.back().trainable;
  }
  return compile(graph, request);
}

}  // namespace hone::ui
