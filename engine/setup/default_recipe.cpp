// What is not given is chosen here. docs/training.md gives the reasons.
#include <algorithm>

#include "engine/edit/scaling.h"
#include "engine/model/error.h"
#include "engine/plan/selection.h"
#include "engine/setup/choose_compute.h"
#include "engine/setup/sound_recipe.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

Habits habits_of(const Task& task) { return task.problems.front()->habits(*task.train.dataset); }

/// The more often a run sees each scene, the more it varies it.
std::vector<std::string> usual_augmentation(const Draft& draft) {
  const Habits habits = habits_of(draft);
  if (draft.spec.recipe.main_stage().norm_group == 0) return habits.augmentation;
  std::vector<std::string> names = habits.strong_augmentation;
  if (names.empty()) return names;
  if (draft.decisions.given()[keys::recipe] == Effort::Thorough)
    names.insert(names.end(), habits.thorough_augmentation.begin(), habits.thorough_augmentation.end());
  if (!draft.train.dataset->form.picture) return names;
  if (draft.spec.split.few_groups > 0 || pictures_have_no_up(draft)) names.emplace_back("turn");
  return names;
}

void choose_augmentation(Draft& draft) {
  std::vector<std::string>& names = draft.spec.input.augmentation;
  const std::vector<Stage>& stages = draft.spec.recipe.stages;
  const std::optional<std::vector<std::string>> given = draft.decisions.obey(keys::augment);
  names = given ? *given : usual_augmentation(draft);
  if (std::ranges::none_of(stages, &Stage::augment)) names.clear();
  std::erase(names, "none");
  if (!draft.decisions.given().has(keys::augment)) drop_harmful_augmentation(draft, names);
  draft.decisions.record(keys::augment, names.empty() ? "none" : fmt::format("{}", fmt::join(names, ",")));
  draft.train.augmentation = Augmentation(names, *draft.train.dataset);
  require(!draft.train.augmentation.needs_boxes() || draft.train.targets.front().place == Targets::Place::Boxes,
          "scale and mosaic are for photos with boxes. Leave them out of {}", keys::augment);
  require(!draft.train.augmentation.moves_pixels() ||
              std::ranges::count(draft.train.targets, Targets::Place::Unknown, &Targets::place) == 0,
          "{} would move the picture but not its targets",
          keys::augment.with(draft.decisions.chosen().text(keys::augment)));
}

Optimizer choose_optimizer(Decisions& decisions) {
  Optimizer optimizer{.kind = decisions.obey(keys::optimizer, OptimizerKind::Adam)};
  const std::optional<double> momentum = decisions.obey(keys::momentum);
  if (optimizer.kind == OptimizerKind::Sgd) {
    optimizer.momentum = static_cast<float>(momentum.value_or(0));
  } else {
    require(momentum != 1, "{} must be below 1 for Adam", keys::momentum);
    optimizer.first_beta = momentum.value_or(optimizer.first_beta);
  }
  optimizer.weight_decay = static_cast<float>(
      decisions.obey(keys::weight_decay).value_or(optimizer.kind == OptimizerKind::AdamW ? 0.01 : 0));
  optimizer.clip_norm = static_cast<float>(decisions.obey(keys::clip_norm).value_or(0));
  return optimizer;
}

void obey_stage_settings(Draft& draft, Stage& stage) {
  Decisions& decisions = draft.decisions;
  const Recipe& recipe = draft.spec.recipe;
  // A fold's epochs cannot be picked by its own samples, so those of the run are not picked either.
  stage.keeps_latest =
      (stage.keeps_latest || (recipe.folds + draft.usual_folds > 0 && &stage == &recipe.main_stage())) &&
      !decisions.given().has(keys::keep) && recipe.patience == 0;
  if (stage.method != Method::Steps) return;
  if (recipe.stages.size() == 1) stage.epochs = decisions.obey(keys::epochs).value_or(stage.epochs);
  if (recipe.optimizer.kind == OptimizerKind::Sgd) stage.learning_rate = 1e-2F;
  if (const std::optional<double> rate = decisions.obey(keys::lr)) {
    stage.learning_rate = static_cast<float>(*rate);
    stage.schedule = Schedule::Constant;
    stage.averaged = false;
    stage.warmup_epochs = 0;
  }
  if (const std::optional<Schedule> schedule = decisions.obey(keys::schedule)) {
    stage.schedule = *schedule;
    stage.warmup_epochs = 0;
  }
  stage.warmup_epochs = static_cast<float>(
      decisions.obey(keys::warmup).value_or(std::min<double>(stage.warmup_epochs, stage.epochs / 4.0)));
}

/// A new head soon fits a few photos perfectly, and would then leave the layers before it no gradient.
void choose_smoothing(Draft& draft) {
  const Settings& given = draft.decisions.given();
  if (!draft.spec.has_new_head() || !habits_of(draft).head_overfits || given.has(keys::loss) ||
      given.has(keys::label_smoothing))
    return;
  draft.spec.outputs.front().label_smoothing = 0.1F;
  draft.decisions.record(keys::label_smoothing, 0.1);
  draft.decisions.note("Labels are smoothed by 0.1, so the loss stays above 0.");
}

/// A head is trained on rounded features throughout, which costs nothing. Other layers end with some such epochs.
void add_rounding(Draft& draft, const Plan& plan) {
  require(!draft.spec.input.standardization || draft.decisions.given()[keys::quantization_aware] != true,
          "{} cannot be used while a new model's table is standardised, since export changes the first layer. "
          "Train the written file again with it",
          keys::quantization_aware);
  if (draft.storage.empty() || !draft.decisions.obey(keys::quantization_aware).value_or(true)) return;
  std::vector<Stage>& stages = draft.spec.recipe.stages;
  const std::vector<int> head = select_layers(draft, plan, "head");
  for (Stage& stage : stages)
    stage.rounded =
        (!stage.trainable.empty() && std::ranges::includes(head, stage.trainable)) || stage.method == Method::Blend;
  Stage& body = stages[&draft.spec.recipe.main_stage() - stages.data()];
  // A schedule that was given is not cut in two.
  if (body.rounded || body.epochs < 3 || draft.decisions.given().has(keys::schedule)) {
    body.rounded = true;
    return;
  }
  Stage last = body;
  last.name = "Quantization-aware";
  last.rounded = true;
  last.epochs = body.epochs / 2;
  last.warmup_epochs = 0;
  if (last.schedule != Schedule::Constant) last.learning_rate /= 2;
  if (body.norm_group > 0) {
    // The file has the folded weights, so those are the ones to round. They bear only small steps.
    last.norm_group = 0;
    last.epochs = std::max(1, body.epochs / 16);
    last.learning_rate = folded_rate(plan, body.trainable) / 10;
    last.averaged = true;
    // Where a channel spans only a few steps, rounding is too much noise for those small steps to get used to.
    body.rounds_activations = true;
  }
  body.epochs -= last.epochs;
  stages.insert(stages.begin() + (&body - stages.data()) + 1, last);
}

void choose_compute(Draft& draft, const Plan& plan) {
  Recipe& recipe = draft.spec.recipe;
  const Compute given = draft.decisions.obey(keys::compute).value_or(Compute::Auto);
  const bool only_head = recipe.main_stage().trainable == select_layers(draft, plan, "head");
  recipe.bfloat16 = (given != Compute::Auto || !only_head) && wants_bfloat16(given, plan, draft.machine.backend);
  if (given == Compute::BFloat16) draft.machine.chooses_device = false;
  draft.decisions.record(keys::compute, recipe.bfloat16 ? Compute::BFloat16 : Compute::Float32);
  if (recipe.bfloat16)
    draft.decisions.note("The processor's steps multiply in bfloat16. Sums, weights and scores stay float32.");
}

void report_recipe(Draft& draft) {
  const Recipe& recipe = draft.spec.recipe;
  Decisions& decisions = draft.decisions;
  int epochs = 0;
  for (const Stage& stage : recipe.stages) {
    epochs += stage.epochs;
    if (stage.method == Method::Solve)
      decisions.note("{}: solved outright, with a penalty that cross-validation chooses{}.", stage.name,
                     stage.views > 0 && draft.train.augmentation.any()
                         ? fmt::format(", also on {} augmented copies of each sample", stage.views)
                         : "");
    if (stage.method == Method::Blend)
      decisions.note("{}: a quarter at a time, as far as validation shows no loss.", stage.name);
    if (stage.method != Method::Steps) continue;
    decisions.note(
        "{}: {} epoch{} of {} at {:g}, {}{}{}.", stage.name, stage.epochs, stage.epochs == 1 ? "" : "s",
        name_of(recipe.optimizer.kind), stage.learning_rate, name_of(stage.schedule),
        stage.warmup_epochs > 0 ? " after a warm-up" : "",
        stage.augment && draft.train.augmentation.any() ? ", with " + decisions.chosen().text(keys::augment) : "");
  }
  decisions.record(keys::epochs, epochs);
  decisions.record(keys::threads, draft.machine.threads);
  const std::string measure =
      is_scored(draft) ? "validation " + metric_title(recipe.kept_by) : "its training score";
  const std::string kept = !recipe.keep_best                  ? "last epoch"
                           : recipe.main_stage().keeps_latest ? "last epoch that loses no " + measure
                                                              : "best epoch by " + measure;
  const std::string loss = draft.layers() ? "on boxes and scores" : name_of(draft.spec.outputs.front().loss);
  decisions.note("Loss {}, batch {}; the {} is kept.", loss, recipe.batch, kept);
}

/// The headline metric would undo class weights, and among many epochs on a few photos it is the noisier guide.
std::string choose_kept_by(const Draft& draft) {
  const RunSpec& spec = draft.spec;
  const bool weighted = !std::ranges::all_of(spec.outputs, &std::vector<float>::empty, &OutputSpec::class_weights);
  if (spec.recipe.main_stage().keeps_latest && draft.problems.size() == 1) {
    if (!weighted) return draft.headline();
    if (draft.decisions.chosen().text(keys::class_weights) == "balanced") return "mean_recall";
  }
  return weighted || (spec.has_new_head() && habits_of(draft).head_overfits) ? "loss" : draft.headline();
}

}  // namespace

void choose_recipe(Draft& draft) {
  Decisions& decisions = draft.decisions;
  RunSpec& spec = draft.spec;
  Recipe& recipe = spec.recipe;
  spec.free_logits = decisions.given()[keys::train] != "none";
  assemble(draft);
  const Protection protection = choose_protection(draft);
  recipe = {.optimizer = choose_optimizer(decisions),
            .batch = decisions.obey(keys::batch, draft.layers() ? recipe.batch / 2 : recipe.batch),
            .seed = static_cast<uint64_t>(decisions.obey(keys::seed, 0)),
            .patience = decisions.obey(keys::patience).value_or(0),
            .keep_best =
                decisions.obey(keys::keep, is_scored(draft) ? KeptEpoch::Best : KeptEpoch::Last) == KeptEpoch::Best,
            .blank_head = spec.has_new_head() && !draft.earlier,
            .folds = recipe.folds,
            .made_up = count_made_up(draft),
            .tracks_agreement = protection.measured};
  // The scaling of the targets, where there is one, comes after the layers and is not trained.
  Graph layers = draft.model.graph();
  if (spec.input.standardization && spec.input.standardization->targets) fold_output_scaling(layers);
  const Plan plan = compile(layers, {});
  const std::vector<int> head = select_layers(draft, plan, "head");
  recipe.stages =
      draft.layers() ? detector_stages(draft, plan, *draft.layers()) : default_stages(draft, plan, protection);
  for (Stage& stage : recipe.stages) obey_stage_settings(draft, stage);
  vary_recipe(draft, head);
  for (Stage& stage : recipe.stages) stage.echoes = count_echoes(draft, plan, stage);
  recipe.kept_by = choose_kept_by(draft);
  for (Stage& stage : recipe.stages) stage.keeps_latest &= recipe.kept_by != "loss";
  choose_augmentation(draft);
  const Stage last = recipe.main_stage();
  decisions.record(keys::train, describe_layers(draft, plan, last.trainable));
  decisions.record(keys::lr, last.learning_rate);
  decisions.record(keys::schedule, last.schedule);
  decisions.record(keys::warmup, last.warmup_epochs);
  if (last.trainable != head && last.preserve == 0) choose_smoothing(draft);
  if (spec.has_new_head() && std::ranges::find_first_of(last.trainable, head) == last.trainable.end())
    decisions.warn("The head has new outputs, but is not among the layers being trained.");
  add_rounding(draft, plan);
  choose_compute(draft, plan);
  if (recipe.folds == 0 && recipe.stages.front().method != Method::Solve) spec.split.turns.clear();
  assemble(draft);
  report_recipe(draft);
}

}  // namespace hone
