// The stages of the named recipes for a detector. docs/detectors.md gives the reasons.
#include <cmath>

#include "engine/edit/restore_norm.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

class DetectorStages {
 public:
  DetectorStages(Draft& draft, const Plan& plan, const DetectorLayers& layers)
      : draft_(draft),
        decisions_(draft.decisions),
        plan_(plan),
        layers_(layers),
        effort_(decisions_.obey(keys::recipe, Effort::Standard)),
        which_(decisions_.obey(keys::train)),
        samples_(std::ssize(draft.train)) {}

  std::vector<Stage> choose() {
    if (!draft_.spec.outputs.front().unboxed.empty()) return keeping_stages();
    const std::vector<int> chosen =
        select_layers(draft_, plan_, which_.value_or(effort_ == Effort::Quick ? "head" : "all"));
    if (chosen == layers_.heads) return {head_stage(chosen, 1000)};
    Stage body = body_stage(chosen);
    if (which_ || draft_.earlier) return {body};
    return in_turn(head_stage(layers_.heads, 200), body);
  }

 private:
  /// Shares out the epochs, if the user gave a number of them.
  std::vector<Stage> in_turn(Stage head, Stage body) {
    if (const std::optional<int> epochs = decisions_.obey(keys::epochs)) {
      if (*epochs < 2) return {draft_.spec.recipe.blank_head ? head : body};
      head.epochs = std::clamp(*epochs / 4, 1, head.epochs);
      body.epochs = *epochs - head.epochs;
    }
    return {head, body};
  }

  int64_t steps_per_epoch() const { return (samples_ - 1) / draft_.spec.recipe.batch + 1; }

  int epochs_for(double steps, int most) const {
    return static_cast<int>(std::clamp<double>(std::ceil(steps / static_cast<double>(steps_per_epoch())), 3, most));
  }

  std::string name_for(const std::vector<int>& trainable) const {
    const std::string text = describe_layers(draft_, plan_, trainable);
    return text == "all" ? "All layers" : text == "head" ? "Heads" : "Layers " + text;
  }

  /// Without augmentation, unless that is asked for, so that the layers before the heads run only once.
  Stage head_stage(const std::vector<int>& trainable, double steps) const {
    return {.name = trainable == layers_.heads ? "Heads" : "Class heads",
            .trainable = trainable,
            .epochs = epochs_for(steps, static_cast<int>(steps / 4)),
            .learning_rate = 3e-3F,
            .schedule = Schedule::Cosine,
            .warmup_epochs = 1,
            .augment = decisions_.given().has(keys::augment) &&
                       trainable == select_layers(draft_, plan_, which_.value_or("none"))};
  }

  Stage folded_stage(const std::vector<int>& trainable) const {
    // As many steps as a laptop takes in a few minutes.
    const double cost = std::clamp(static_cast<double>(plan_.macs) / 9e7, 1.0, 20.0);
    const int factor = effort_ == Effort::Thorough ? 3 : 1;
    Stage stage{.name = name_for(trainable),
                .trainable = trainable,
                .epochs = epochs_for(factor * 1600 / std::pow(cost, 0.6), factor * 300),
                .learning_rate = folded_rate(plan_, trainable),
                .schedule = Schedule::Cosine,
                .augment = true};
    stage.warmup_epochs = static_cast<float>(std::ceil(stage.epochs / 20.0));
    return stage;
  }

  bool knows_task() const {
    constexpr size_t kMostSamples = 32;
    if (draft_.spec.has_new_head()) return false;
    const Score score = evaluate(draft_.model.graph(), draft_.train.some(kMostSamples), draft_.machine).score;
    return score["f1"] > 0.5;
  }

  /// A model that knows the task is only adjusted. Any other learns faster with its batch norm restored.
  Stage body_stage(const std::vector<int>& chosen) const {
    constexpr int kGroup = 8;
    const Settings& given = decisions_.given();
    const std::vector<int> affordable = affordable_layers(plan_, chosen, kGroup);
    if (sets_optimizer(given) || draft_.earlier || (which_ && affordable != chosen) || !has_room_to_fold(draft_) ||
        std::min<int64_t>(draft_.spec.recipe.batch, samples_) < kGroup ||
        normalizable(plan_, affordable).size() <= layers_.heads.size() || knows_task())
      return folded_stage(chosen);
    Stage stage = folded_stage(affordable);
    stage.name += " with batch norm";
    stage.norm_group = kGroup;
    stage.unnormalized = layers_.heads;
    stage.learning_rate = 3e-3F;
    return stage;
  }

  /// Only the new classes' own weights move, where the model's structure allows it. The old ones then stay exactly.
  std::vector<Stage> keeping_stages() {
    constexpr int64_t kFewestPictures = 150;
    const auto strength = static_cast<float>(decisions_.obey(keys::preserve, 1));
    if (decisions_.obey(keys::keep_data)) decisions_.mark_obeyed(keys::keep_targets);
    Recipe& recipe = draft_.spec.recipe;
    recipe.clutter = static_cast<int>(
        std::ceil(std::min(strength, 4.0F) * static_cast<float>(std::max(kFewestPictures, samples_ / 2))));
    samples_ += recipe.clutter;
    const std::vector<int> chosen = which_ ? select_layers(draft_, plan_, *which_) : layers_.class_heads;
    decisions_.note(
        "{} of the model's classes have no box. They are kept, and their objects do not count as background. "
        "Training adds {} made-up pictures, in which the data's classes must not be found.{}",
        draft_.spec.outputs.front().unboxed.size(), recipe.clutter,
        which_ ? "" : fmt::format(" {} learns more, and keeps less.", keys::train.with("all")));
    const auto held = [&](Stage stage) {
      if (!layers_.separable || stage.trainable != layers_.class_heads) stage.holding = strength;
      return stage;
    };
    if (std::ranges::includes(layers_.heads, chosen)) return {held(head_stage(chosen, 1000))};
    // At the rate that deeper layers bear, a new class's weights would hardly leave their start.
    if (draft_.spec.has_new_head() && std::ranges::includes(chosen, layers_.class_heads))
      return in_turn(held(head_stage(layers_.class_heads, 300)), held(folded_stage(chosen)));
    return {held(folded_stage(chosen))};
  }

  Draft& draft_;
  Decisions& decisions_;
  const Plan& plan_;
  const DetectorLayers& layers_;
  Effort effort_;
  std::optional<std::string> which_;  ///< The layers, as the user gave them.
  int64_t samples_;                   ///< In an epoch.
};

}  // namespace

std::vector<Stage> detector_stages(Draft& draft, const Plan& plan, const DetectorLayers& layers) {
  const std::vector<int64_t> counts =
      draft.problems.front()->count_classes(draft.train.targets.front(), draft.train.indices);
  if (std::ranges::max(counts) == 0) {
    draft.obstacle =
        "no training photo has a box. Give a folder that also holds the photos' Pascal VOC, COCO or YOLO files, "
        "or draw boxes on the studio's Data page";
    draft.decisions.warn("No training photo has a box yet.");
  }
  return DetectorStages(draft, plan, layers).choose();
}

}  // namespace hone
