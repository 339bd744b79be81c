// The stages of the named recipes. docs/training.md gives the reasons.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "engine/edit/new_model.h"
#include "engine/edit/restore_norm.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/setup/sound_recipe.h"
#include "engine/setup/steps.h"
#include "engine/train/convex_head.h"

namespace hone {
namespace {

/// Settings that mean something only to a stage that takes steps.
bool shapes_steps(const Settings& given) {
  const std::initializer_list<const Setting*> settings{&keys::epochs,   &keys::schedule,     &keys::warmup,
                                                       &keys::momentum, &keys::weight_decay, &keys::clip_norm,
                                                       &keys::patience, &keys::batch,        &keys::reduction};
  return std::ranges::any_of(settings, [&](const Setting* setting) { return given.has(*setting); }) ||
         (given.has(keys::augment) && given.text(keys::augment) != "none");
}

class StageChooser {
 public:
  StageChooser(Draft& draft, const Plan& plan, const Protection& protection)
      : draft_(draft),
        given_(draft.decisions.given()),
        plan_(plan),
        protection_(protection),
        effort_(draft.decisions.obey(keys::recipe, Effort::Standard)),
        layers_(draft.decisions.obey(keys::train)),
        head_(select_operators(plan, "head")),
        from_nothing_(untrained(draft.original) && !draft.earlier),
        chosen_(select_operators(plan,
                                 layers_.value_or(effort_ == Effort::Quick && !from_nothing_ ? "head" : "all"))) {}

  std::vector<Stage> choose() {
    if (from_nothing_) return {stage_from_nothing()};
    if (effort_ == Effort::Thorough && (chosen_ == head_ || given_.has(keys::epochs)))
      draft_.decisions.warn("{} lengthens nothing, since {} says how long to train.", keys::recipe.with("thorough"),
                            given_.has(keys::epochs) ? fmt::format("{}", keys::epochs) : keys::train.with("head"));
    if (protection_.strength > 0) return {rehearsing_stage()};
    if (chosen_ != head_ && !layers_ && effort_ == Effort::Standard && !sets_optimizer(given_) &&
        !shapes_steps(given_) && protection_.new_task && head_hears_enough(draft_, plan_))
      chosen_ = head_;
    std::vector<Stage> stages = chosen_ == head_ ? std::vector{head_stage(true)} : head_and_body();
    const bool by_hand = layers_ || sets_optimizer(given_) || shapes_steps(given_) || given_.has(keys::keep);
    if (protection_.blends && is_scored(draft_) && !by_hand && !draft_.earlier) {
      stages.push_back({.name = "Blending the old weights back in",
                        .trainable = chosen_,
                        .epochs = 3,
                        .method = Method::Blend,
                        .keeps_latest = true});
    }
    return stages;
  }

 private:
  int64_t steps_per_epoch() const { return (draft_.train.window_count() - 1) / draft_.spec.recipe.batch + 1; }

  /// As many whole epochs as so many steps need, within the limits.
  int epochs_for(double steps, int least, int most) const {
    const auto each = static_cast<double>(steps_per_epoch());
    return static_cast<int>(std::clamp<double>(std::ceil(steps / each), least, most));
  }

  /// The same for the stage that takes most of the time, which the recipe lengthens or shortens.
  int main_epochs(double steps, int least, int most) const {
    const double factor = length_ * (effort_ == Effort::Thorough ? 3 : effort_ == Effort::Quick ? 0.25 : 1);
    return epochs_for(factor * steps, static_cast<int>(std::ceil(factor * least)),
                      static_cast<int>(std::ceil(factor * most)));
  }

  std::string name_for(const std::vector<int>& trainable) const {
    if (trainable == select_operators(plan_, "all")) return "All layers";
    return trainable == head_ ? "Head" : "Layers " + layers_.value_or(describe_selection(plan_, trainable));
  }

  Stage stage_from_nothing() const {
    // Without batch norm, the first steps can silence whole layers. A table's features are standardised instead.
    const bool normalized = draft_.train.dataset->feature_names.empty() && takes_batch_norm(chosen_);
    return {.name = name_for(chosen_) + (normalized ? " with batch norm" : ""),
            .trainable = chosen_,
            .epochs = main_epochs(2000, 5, 200),
            .learning_rate = 3e-3F,
            .schedule = Schedule::Cosine,
            .augment = true,
            .norm_group = normalized ? kNormGroup : 0};
  }

  /// Augmented copies help a head that has few samples, for as many as a few seconds allow.
  Stage solved_stage() const {
    constexpr int64_t kMostColumns = 600;
    constexpr int64_t kMostMacs = 50'000'000'000;
    const int64_t columns = std::min(kMostColumns, kMostMacs / (plan_.macs + 1));
    const auto views = static_cast<int>(std::min<int64_t>(8, columns / draft_.train.window_count()));
    const int useful = views >= 4 ? views : 0;
    return {.name = "Head", .trainable = head_, .augment = useful > 0, .method = Method::Solve, .views = useful};
  }

  Stage head_stage(bool alone) const {
    const bool blank = draft_.spec.recipe.blank_head;
    if (blank && protection_.new_task && !sets_optimizer(given_) && !(alone && shapes_steps(given_)) &&
        can_solve_head(draft_.model.graph(), draft_.problems, draft_.train.window_count()))
      return solved_stage();
    // Unless it is asked for, the head goes without augmentation, so that the layers before it run only once.
    return {.name = "Head",
            .trainable = head_,
            .epochs = alone   ? epochs_for(600, 2, 50)
                      : blank ? epochs_for(300, 2, 50)
                              : epochs_for(100, 1, 10),
            .learning_rate = blank ? 3e-3F : 1e-3F,
            .schedule = Schedule::Cosine,
            .augment = given_.has(keys::augment)};
  }

  Stage folded_stage() const {
    return {.name = name_for(chosen_),
            .trainable = chosen_,
            .epochs = main_epochs(400, 3, 30),
            .learning_rate = folded_rate(plan_, chosen_),
            .schedule = Schedule::Cosine,
            .warmup_epochs = static_cast<float>(epochs_for(24, 1, 24)),
            .augment = true,
            .averaged = true};
  }

  Stage rehearsing_stage() const {
    Stage stage = folded_stage();
    // More steps both learn and keep more, so a small model, whose steps are cheap, gets many.
    const double cost = std::sqrt(std::clamp(static_cast<double>(plan_.macs) / 5e5, 1.0, 25.0));
    stage.epochs = main_epochs(1000 / cost, 3, static_cast<int>(300 / cost));
    if (chosen_ == head_) {
      // A head bears larger steps, and needs them: an added class starts far behind the others.
      stage.epochs = epochs_for(500 / cost, 3, static_cast<int>(150 / cost));
      stage.learning_rate = 1e-2F;
    }
    stage.preserve = protection_.strength;
    stage.keeps_latest = true;
    return stage;
  }

  double macs_of(const std::vector<int>& operators) const {
    double macs = 0;
    for (const int index : operators) macs += static_cast<double>(plan_.steps[index].macs);
    return macs;
  }

  /// Whether they are a classifier's, and mostly convolutions that can have batch norm.
  bool takes_batch_norm(const std::vector<int>& layers) const {
    constexpr size_t kFewestLayers = 4;
    const std::vector<int> restored = normalizable(plan_, layers);
    return !draft_.train.classes().empty() && !sets_optimizer(given_) && !draft_.earlier &&
           std::min<int64_t>(draft_.spec.recipe.batch, std::ssize(draft_.train)) >= kNormGroup &&
           restored.size() >= kFewestLayers && macs_of(restored) >= 0.8 * macs_of(layers) &&
           affordable_layers(plan_, layers, kNormGroup) == layers && has_room_to_fold(draft_);
  }

  /// None unless the model is being taught a new task.
  std::optional<Stage> normalized_stage() const {
    const std::vector<int> trainable = affordable_layers(plan_, chosen_, kNormGroup);
    if (!protection_.new_task || (layers_ && trainable != chosen_) || !takes_batch_norm(trainable))
      return std::nullopt;
    // A larger model has better features: it needs fewer and smaller steps to adapt them, and has more to lose.
    const double size = std::clamp(macs_of(chosen_) / 3e7, 1.0, 10.0);
    const double steps = 850 / std::sqrt(size) / std::max(1.0, 1.2 * draft_.usual_folds);
    Stage stage{.name = name_for(trainable) + " with batch norm",
                .trainable = trainable,
                .epochs = std::max(3, main_epochs(steps, 3, 66 / std::max(1, draft_.usual_folds))),
                .schedule = Schedule::Cosine,
                .augment = true,
                .norm_group = kNormGroup,
                .keeps_latest = true};
    stage.warmup_epochs = static_cast<float>(std::ceil(stage.epochs / 15.0));
    // A short stage has no time to recover from large steps.
    const auto taken = static_cast<double>(stage.epochs * steps_per_epoch());
    const double rate = 3e-3 / std::pow(size, 0.25) * std::sqrt(std::min(1.0, taken / 250));
    stage.learning_rate = static_cast<float>(std::round(1e4 * rate) / 1e4);
    // About one standard error: with few samples the head is the safer choice, unless the folds clearly say
    // otherwise.
    if (draft_.usual_folds > 0 && !layers_)
      stage.margin = 0.4F / std::sqrt(static_cast<float>(draft_.train.size()));
    return stage;
  }

  std::vector<Stage> head_and_body() {
    Stage head = head_stage(false);
    Stage body = normalized_stage().value_or(folded_stage());
    // A head that is solved on plain clips fits their speakers too closely for small steps to undo.
    if (draft_.train.dataset->sounds && body.norm_group == 0)
      head = {.name = "Head", .trainable = head_, .epochs = epochs_for(100, 1, 10), .schedule = Schedule::Cosine};
    if (layers_ || draft_.earlier) return {body};
    if (const std::optional<int> epochs = draft_.decisions.obey(keys::epochs)) {
      const bool blank = draft_.spec.recipe.blank_head;
      if (*epochs < 2) return {blank ? head_stage(true) : body};
      head.epochs = std::clamp(*epochs / (blank ? 2 : 4), 1, head.epochs);
      body.epochs = *epochs - head.epochs;
    }
    return {head, body};
  }

  Draft& draft_;
  const Settings& given_;
  const Plan& plan_;
  Protection protection_;
  Effort effort_;
  std::optional<std::string> layers_;  ///< As the user gave them.
  std::vector<int> head_;
  bool from_nothing_;
  std::vector<int> chosen_;
  double length_ = from_nothing_ || protection_.strength > 0 ? 1 : length_for_sound(draft_, plan_);
};

}  // namespace

std::vector<int> affordable_layers(const Plan& plan, const std::vector<int>& layers, int group) {
  int64_t room = 16'000'000 / group;
  auto first = layers.end();
  for (; first != layers.begin(); --first) {
    room -= stored_floats(plan, plan.graph.operations[*(first - 1)].outputs[0]);
    if (room < 0) break;
  }
  return {first, layers.end()};
}

bool has_room_to_fold(const Draft& draft) {
  const Settings& given = draft.decisions.given();
  const bool rounds = !draft.storage.empty() && given[keys::quantization_aware] != false;
  return !rounds || (!given.has(keys::schedule) && given[keys::epochs].value_or(4) >= 4);
}

// Adam moves each weight by about the rate, whatever its size, and a deep network compounds the changes. So its
// rate is a hundredth of the weights' mean size in the layer at the lower quartile.
float folded_rate(const Plan& plan, const std::vector<int>& trainable) {
  constexpr size_t kDeep = 16;
  std::vector<double> sizes;
  for (const int index : trainable) {
    const Step& step = plan.steps[index];
    if (step.weights.empty() || (step.category != Category::Convolution && step.category != Category::Dense))
      continue;
    const std::vector<float> filter = constant_values(plan, step.weights.front());
    const double size =
        Eigen::Map<const Eigen::ArrayXf>(filter.data(), std::ssize(filter)).cast<double>().abs().mean();
    if (size > 0) sizes.push_back(size);
  }
  if (sizes.size() < kDeep) return 1e-3F;
  std::ranges::sort(sizes);
  return static_cast<float>(std::clamp(std::round(100 * sizes[sizes.size() / 4]), 1.0, 10.0) / 1e4);
}

std::vector<Stage> default_stages(Draft& draft, const Plan& plan, const Protection& protection) {
  return StageChooser(draft, plan, protection).choose();
}

}  // namespace hone
