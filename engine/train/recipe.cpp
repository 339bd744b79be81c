#include "engine/train/recipe.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hone {

const Stage& Recipe::main_stage() const {
  const auto normalized = std::ranges::find_if(stages, &Stage::norm_group);
  if (normalized != stages.end()) return *normalized;
  return stages.size() > 1 && stages.back().method == Method::Blend ? stages.end()[-2] : stages.back();
}

float learning_rate(const Stage& stage, int64_t step, int64_t steps_per_epoch) {
  const double warmup = std::round(static_cast<double>(stage.warmup_epochs) * static_cast<double>(steps_per_epoch));
  const auto done = static_cast<double>(step);
  if (done < warmup) return static_cast<float>(stage.learning_rate * (done + 1) / warmup);
  const double progress = (done - warmup) / (static_cast<double>(stage.epochs * steps_per_epoch) - warmup);
  switch (stage.schedule) {
    case Schedule::Cosine:
      return static_cast<float>(stage.learning_rate * (1 + std::cos(std::numbers::pi * progress)) / 2);
    case Schedule::Step: return stage.learning_rate * (progress < 0.5 ? 1 : progress < 0.75 ? 0.1F : 0.01F);
    default: return stage.learning_rate;
  }
}

}  // namespace hone
