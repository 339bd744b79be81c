#include "engine/setup/sound_recipe.h"

#include <cmath>

#include "engine/data/sound/sounds.h"

namespace hone {

double length_for_sound(const Draft& draft, const Plan& plan) {
  return draft.train.dataset->sounds ? std::clamp(std::sqrt(4e7 / static_cast<double>(plan.macs + 1)), 1.0, 8.0)
                                     : 1;
}

bool head_hears_enough(Draft& draft, const Plan& plan) {
  constexpr int64_t kLargeMacs = 10'000'000;
  constexpr double kEnough = 0.9;
  if (!draft.train.dataset->sounds || plan.macs < kLargeMacs || !draft.spec.recipe.blank_head) return false;
  const double recall = try_head(draft, {});
  if (!(recall >= kEnough)) return false;
  draft.decisions.note("A trial head alone gets {:.0f}% right, so the layers before it stay. {} trains them too.",
                       100 * recall, keys::recipe.with("thorough"));
  return true;
}

int count_echoes(const Draft& draft, const Plan& plan, const Stage& stage) {
  constexpr double kShareOfStep = 0.3;
  // Fewer different versions of each window cost accuracy.
  constexpr int kFewestVersions = 16;
  if (!draft.train.dataset->sounds) return 1;
  const Hearing& hearing = draft.train.dataset->sounds->hearing();
  const FrontEndKind kind = hearing.front_end.kind;
  // A frame takes as long as a training step does for so many of a model's multiply-adds.
  const double each = kind == FrontEndKind::Micro ? 1.5e4 : kind == FrontEndKind::Waveform ? 0 : 6e3;
  const auto frames = static_cast<double>(hearing.front_end.framing.frames(hearing.lead_in() + hearing.window()));
  const double wanted = std::ceil(each * frames / kShareOfStep / static_cast<double>(plan.macs + 1));
  return static_cast<int>(std::clamp<double>(wanted, 1, std::max(1, stage.epochs / kFewestVersions)));
}

int count_made_up(const Draft& draft) {
  const OutputSpec& spec = draft.spec.outputs.front();
  if (spec.silence == kNone && spec.unknown == kNone) return 0;
  const int64_t in_a_class = draft.train.window_count() / std::max<int64_t>(8, std::ssize(spec.class_outputs));
  return static_cast<int>(std::clamp<int64_t>(in_a_class, 16, 500));
}

}  // namespace hone
