// How much of what the model knew a run must keep.
#include <algorithm>

#include "engine/data/text.h"
#include "engine/edit/new_model.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

/// The model's own classes that have no training sample.
std::vector<std::string> absent_classes(const Draft& draft) {
  const Problem& problem = *draft.problems.front();
  if (draft.train.classes().empty()) return {};
  const std::vector<int64_t> counts = problem.count_classes(draft.train.targets.front(), draft.train.indices);
  std::vector<std::string> absent;
  for (size_t output = 0; output < draft.spec.known_classes(counts.size()); ++output) {
    if (counts[output] == 0) absent.push_back(problem.classes()[output]);
  }
  return absent;
}

bool is_near_chance(const Draft& draft) {
  constexpr size_t kMostSamples = 128;
  const double chance = 1 / static_cast<double>(draft.classes().size());
  const Score score = evaluate(draft.model.graph(), draft.train.some(kMostSamples), draft.machine).score;
  return !(score[draft.train.fires ? "mean_recall" : "accuracy"] > chance + 0.1 * (1 - chance));
}

/// A new class must take its ground from the old ones, so they are then held less firmly. So are they for samples
/// of few values, whose distortions cannot keep clear of the field samples, and would contradict them.
double usual_strength(const Draft& draft) {
  constexpr int64_t kFewValues = 100;
  const bool short_rows = elements(draft.train.dataset->inputs->shape()) < kFewValues;
  if (draft.spec.has_new_head()) return short_rows ? 0.04 : 1;
  return short_rows ? 0.2 : 5;
}

}  // namespace

Protection choose_protection(Draft& draft) {
  Decisions& decisions = draft.decisions;
  const std::optional<NewHead>& head = draft.spec.outputs.front().new_head;
  if (head && head->kept == 0) return {.new_task = true};
  if (draft.train.classes().empty()) return {};
  const std::vector<std::string> absent = absent_classes(draft);
  const std::string without =
      fmt::format("{} of the model's {} classes have no training sample", absent.size(), draft.classes().size());
  if (untrained(draft.original) || draft.problems.size() > 1 || !draft.problems.front()->imitation()) {
    if (!absent.empty()) decisions.warn("{}, so it will unlearn them.", without);
    return {.new_task = draft.train.fires && is_near_chance(draft)};
  }
  const bool near_chance = !head && is_near_chance(draft);
  // Absent classes may be worth keeping even where the model fails on the field's samples. But whoever sets the
  // optimizer by hand for a model that knows nothing of the data is training it anew.
  const bool new_task = near_chance && (absent.empty() || sets_optimizer(decisions.given()));
  const double usual = usual_strength(draft);
  const bool needed = (!absent.empty() && !new_task) || decisions.given().has(keys::keep_data);
  const auto strength = static_cast<float>(decisions.obey(keys::preserve, needed ? usual : 0));
  require(strength > 0 || !decisions.given().has(keys::keep_data),
          "{} replays nothing with {}. Leave one of them out", keys::keep_data, keys::preserve.with("0"));
  if (decisions.obey(keys::keep_data)) decisions.mark_obeyed(keys::keep_targets);
  if (strength > 0 && !absent.empty()) {
    decisions.note("{}: {}. Training rehearses the untouched model's answers to keep them, as strongly as {} says.",
                   without, list_of(absent), keys::preserve);
  } else if (!absent.empty()) {
    decisions.warn("{}, so it will unlearn them. {} protects them.", without,
                   keys::preserve.with(fmt::to_string(usual)));
  }
  return {.strength = strength,
          .new_task = new_task && strength == 0,
          .blends = strength == 0 && !new_task && !decisions.given().has(keys::preserve),
          .measured = strength > 0 || !new_task};
}

}  // namespace hone
