#include <algorithm>
#include <cmath>

#include "engine/setup/steps.h"

namespace hone {

void vary_recipe(Draft& draft, const std::vector<int>& head) {
  Decisions& decisions = draft.decisions;
  const Settings& given = decisions.given();
  std::vector<Stage>& stages = draft.spec.recipe.stages;
  const auto main = stages.begin() + (&draft.spec.recipe.main_stage() - stages.data());
  if (main->method != Method::Steps) return;
  if (!given.has(keys::lr)) {
    main->learning_rate = static_cast<float>(decisions.obey(keys::peak_lr).value_or(main->learning_rate));
    decisions.record(keys::peak_lr, main->learning_rate);
  }
  if (const std::optional<double> length = given.has(keys::epochs) ? std::nullopt : decisions.obey(keys::length)) {
    main->epochs = static_cast<int>(std::max(1L, std::lround(main->epochs * *length)));
    if (!given.has(keys::warmup)) main->warmup_epochs *= static_cast<float>(*length);
  }
  const bool deep = !given.has(keys::train) && main->trainable != head;
  const std::optional<double> depth = deep ? decisions.obey(keys::depth) : std::nullopt;
  if (!depth || *depth == 1) return;
  if (*depth == 0 && main != stages.begin()) return static_cast<void>(stages.erase(main));
  std::vector<int>& layers = main->trainable;
  const auto first = layers.end() - std::lround(*depth * static_cast<double>(layers.size()));
  std::vector<int> kept;
  std::set_union(first, layers.end(), head.begin(), head.end(), std::back_inserter(kept));
  layers = std::move(kept);
  main->name = fmt::format("The last {} layers{}", layers.size(), main->norm_group > 0 ? " with batch norm" : "");
}

}  // namespace hone
