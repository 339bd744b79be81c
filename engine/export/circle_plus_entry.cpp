#include "engine/export/circle_plus_entry.h"

#include <algorithm>

#include "engine/format/circle_plus.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"

namespace hone {

void add_circle_plus_entry(Model& written, const Task& task) {
  const Recipe& recipe = task.spec.recipe;
  const Objective objective = task.objective();
  require((objective.loss == Loss::CrossEntropy || objective.loss == Loss::MeanSquared) &&
              recipe.optimizer.kind != OptimizerKind::AdamW,
          "Circle+ holds only the losses cce and mse, and the optimizers sgd and adam");
  const std::vector<int>& trained = recipe.stages.back().trainable;
  const Stage& stage_of_rate = *std::ranges::find(recipe.stages, trained, &Stage::trainable);
  // A rate for restored batch norm would wreck the file's folded weights.
  constexpr float kFoldedRate = 1e-4F;
  CirclePlus stored{.adam = recipe.optimizer.kind == OptimizerKind::Adam,
                    .learning_rate = stage_of_rate.norm_group > 0 ? kFoldedRate : stage_of_rate.learning_rate,
                    .cross_entropy = objective.loss == Loss::CrossEntropy,
                    .from_logits = objective.tensor == objective.output,
                    .sum = objective.sum,
                    .batch = recipe.batch};
  for (const Stage& stage : recipe.stages) stored.epochs += stage.epochs;

  // onert trains one run of operators, which ends at the last.
  const std::vector<int> before = weighted_operators(compile(task.model.graph(), {}));
  const std::vector<int> after = weighted_operators(compile(written.graph(), {}));
  const size_t first = trained.empty() ? after.size() : std::ranges::find(before, trained.front()) - before.begin();
  for (int index = first < after.size() ? after[first] : INT_MAX; index < std::ssize(written.graph().operations);
       ++index)
    stored.trainable.push_back(index);

  const NamedBytes entry = write_circle_plus(stored);
  std::erase_if(written.metadata, [&](const NamedBytes& item) { return item.name == entry.name; });
  written.metadata.push_back(entry);
}

}  // namespace hone
