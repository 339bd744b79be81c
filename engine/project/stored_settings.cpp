// Between Hone's settings and those inside a Circle+ model.
#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "engine/format/circle_plus.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"

namespace hone {

void adopt_stored_settings(Task& task) {
  const std::optional<CirclePlus> stored = read_circle_plus(task.original);
  if (!stored) return;
  std::vector<std::string> taken;
  const auto adopt = [&](const char* name, const auto& value, bool given) {
    if (!given || task.settings.has(name)) return;
    task.settings.set(name, fmt::format("{}", value));
    task.chosen.set(name, task.settings.text(name));
    taken.push_back(fmt::format("--{} {}", name, value));
  };
  const std::string layers = describe_selection(compile(task.model.graph(), {}), stored->trainable);
  adopt("optimizer", stored->adam ? "adam" : "sgd", true);
  adopt("lr", stored->learning_rate, stored->learning_rate > 0);
  adopt("loss", stored->cross_entropy ? "cce" : "mse", true);
  adopt("reduction", "sum", stored->sum);
  adopt("epochs", stored->epochs, stored->epochs > 0);
  adopt("batch", stored->batch, stored->batch > 0);
  adopt("train", layers, layers != "none");
  if (!taken.empty())
    task.notes.push_back(fmt::format("From the model's Circle+ settings: {}.", fmt::join(taken, " ")));
}

NamedBytes stored_settings(const Task& task, const Graph& written) {
  const Loss loss = task.objective.loss;
  require(!task.recipe.stages.empty() && (loss == Loss::CrossEntropy || loss == Loss::MeanSquared) &&
              task.recipe.optimizer.kind != Optimizer::Kind::AdamW,
          "Circle+ holds only the losses cce and mse, and the optimizers sgd and adam");
  CirclePlus stored{.adam = task.recipe.optimizer.kind == Optimizer::Kind::Adam,
                    .learning_rate = static_cast<float>(task.chosen.real("lr").value_or(0)),
                    .cross_entropy = loss == Loss::CrossEntropy,
                    .from_logits = task.objective.tensor == task.objective.output,
                    .sum = task.objective.sum,
                    .epochs = task.chosen.integer("epochs").value_or(0),
                    .batch = task.recipe.batch};
  // onert trains one run of operators, which ends at the last.
  const std::vector<int> before = weighted_operators(compile(task.model.graph(), {}));
  const std::vector<int> after = weighted_operators(compile(written, {}));
  const std::vector<int>& trained = task.recipe.stages.back().trainable;
  const size_t first = trained.empty() ? after.size() : std::ranges::find(before, trained.front()) - before.begin();
  for (int index = first < after.size() ? after[first] : INT_MAX; index < std::ssize(written.operations); ++index)
    stored.trainable.push_back(index);
  return write_circle_plus(stored);
}

}  // namespace hone
