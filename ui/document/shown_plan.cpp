#include "ui/document/shown_plan.h"

#include "engine/edit/restore_norm.h"
#include "engine/plan/selection.h"

namespace hone::ui {

Plan plan_to_show(const Model& model, const Settings& settings, const Task* task,
                  const std::optional<std::vector<int>>& trainable) {
  if (!task) return plan_without_data(model, settings, Recipe().batch);
  Graph graph = task->model.graph();
  const Stage& stage = task->spec.recipe.main_stage();
  PlanRequest request{.batch = task->spec.recipe.batch,
                      .threads = task->machine.threads,
                      .backend = task->machine.backend,
                      .trainable = stage.trainable,
                      .objective = task->objective(),
                      .norm_group = stage.norm_group};
  if (trainable) {
    request.trainable = *trainable;
    const auto is_restored = [&](int index) { return index >= std::ssize(graph.operations); };
    if (std::erase_if(request.trainable, is_restored) == 0) request.norm_group = 0;
  } else if (settings.has(keys::train)) {
    request.trainable = select_layers(*task, compile(graph, {}), settings.text(keys::train));
  }
  if (request.norm_group > 0) request.trainable = restore_batch_norm(graph, request.trainable, stage.unnormalized);
  return compile(graph, request);
}

}  // namespace hone::ui
