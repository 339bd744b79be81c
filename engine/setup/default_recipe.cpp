// What is not given is chosen here. docs/training.md gives the reasons.
#include <Eigen/Core>
#include <algorithm>

#include "engine/edit/new_model.h"
#include "engine/edit/scaling.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/setup/steps.h"

namespace hone {
namespace {

Habits habits_of(const Task& task) { return task.problems.front()->habits(*task.train.dataset); }

void choose_augmentation(Draft& draft) {
  std::vector<std::string>& names = draft.spec.input.augmentation;
  names = draft.decisions.obey(keys::augment).value_or(habits_of(draft).augmentation);
  std::erase(names, "none");
  if (!draft.decisions.given().has(keys::augment)) drop_harmful_augmentation(draft, names);
  draft.decisions.record(keys::augment, names.empty() ? "none" : fmt::format("{}", fmt::join(names, ",")));
  draft.train.augmentation = Augmentation(names, *draft.train.dataset);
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

/// Adam moves each weight by about the rate, whatever its size, and a deep network compounds the changes. So its
/// rate is a hundredth of the weights' mean size in the layer at the lower quartile.
float body_rate(const Plan& plan, const std::vector<int>& trainable) {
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

bool reads_many_features(const Plan& plan, const std::vector<int>& head) {
  return std::ranges::any_of(head, [&](int index) {
    const Shape& input = plan.values[plan.graph.operations[index].inputs.front()].shape;
    return !input.empty() && input.back() >= 256;
  });
}

std::vector<Stage> default_stages(Draft& draft, const Plan& plan) {
  const int64_t steps = draft.training().steps_per_epoch();
  const auto epochs_for = [&](int64_t wanted_steps, int least, int most) {
    return static_cast<int>(std::clamp<int64_t>((wanted_steps + steps - 1) / steps, least, most));
  };
  const std::optional<std::string> layers = draft.decisions.obey(keys::train);
  const std::vector<int> chosen = select_operators(plan, layers.value_or("all"));
  const std::string name = chosen == select_operators(plan, "all") ? "All layers" : "Layers " + layers.value_or("");
  if (untrained(draft.original) && !draft.earlier)
    return {{.name = name,
             .trainable = chosen,
             .epochs = epochs_for(2000, 5, 200),
             .learning_rate = 3e-3F,
             .schedule = Schedule::Cosine,
             .augment = true}};
  const bool blank = draft.spec.recipe.blank_head;
  // Unless it is asked for, the head goes without augmentation, so that the layers before it run only once.
  Stage head{.name = "Head",
             .trainable = select_operators(plan, "head"),
             .epochs = blank ? epochs_for(300, 2, 50) : epochs_for(100, 1, 10),
             .learning_rate = blank ? 3e-3F : 1e-3F,
             .schedule = Schedule::Cosine,
             .augment = draft.decisions.given().has(keys::augment)};
  Stage body{.name = name,
             .trainable = chosen,
             .epochs = epochs_for(400, 3, 30),
             .learning_rate = body_rate(plan, chosen),
             .schedule = Schedule::Cosine,
             .warmup_epochs = static_cast<float>(epochs_for(24, 1, 24)),
             .augment = true,
             .averaged = true};
  if (chosen == head.trainable) {
    head.epochs = epochs_for(600, 2, 50);
    // With that many steps, a faster rate overfits a wide head.
    if (habits_of(draft).head_overfits && head.epochs * steps >= 600 && reads_many_features(plan, head.trainable))
      head.learning_rate = 1e-3F;
    return {head};
  }
  if (layers || draft.earlier) return {body};
  if (const std::optional<int> epochs = draft.decisions.obey(keys::epochs)) {
    if (*epochs < 2) return {blank ? head : body};
    head.epochs = std::clamp(*epochs / (blank ? 2 : 4), 1, head.epochs);
    body.epochs = *epochs - head.epochs;
  }
  return {head, body};
}

void obey_stage_settings(Decisions& decisions, const Recipe& recipe, Stage& stage) {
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
  for (Stage& stage : stages) stage.rounded = stage.trainable == select_operators(plan, "head");
  Stage& body = stages.back();
  // A schedule that was given is not cut in two.
  if (body.rounded || body.epochs < 3 || draft.decisions.given().has(keys::schedule))
    return void(body.rounded = true);
  Stage last = body;
  last.name = "Quantization-aware";
  last.rounded = true;
  last.epochs = body.epochs / 2;
  last.warmup_epochs = 0;
  if (last.schedule != Schedule::Constant) last.learning_rate /= 2;
  body.epochs -= last.epochs;
  stages.push_back(last);
}

void report_recipe(Draft& draft) {
  const Recipe& recipe = draft.spec.recipe;
  Decisions& decisions = draft.decisions;
  int epochs = 0;
  for (const Stage& stage : recipe.stages) {
    epochs += stage.epochs;
    decisions.note(
        "{}: {} epoch{} of {} at {:g}, {}{}{}.", stage.name, stage.epochs, stage.epochs == 1 ? "" : "s",
        name_of(recipe.optimizer.kind), stage.learning_rate, name_of(stage.schedule),
        stage.warmup_epochs > 0 ? " after a warm-up" : "",
        stage.augment && draft.train.augmentation.any() ? ", with " + decisions.chosen().text(keys::augment) : "");
  }
  decisions.record(keys::epochs, epochs);
  decisions.record(keys::threads, draft.machine.threads);
  const std::string best =
      draft.validation.size() > 0 ? "validation " + metric_title(recipe.kept_by) : "its training score";
  decisions.note("Loss {}, batch {}; the {} is kept.", name_of(draft.spec.outputs.front().loss), recipe.batch,
                 recipe.keep_best ? "best epoch by " + best : "last epoch");
}

}  // namespace

void choose_recipe(Draft& draft) {
  Decisions& decisions = draft.decisions;
  RunSpec& spec = draft.spec;
  Recipe& recipe = spec.recipe;
  spec.free_logits = decisions.given()[keys::train] != "none";
  assemble(draft);
  // The headline metric would undo class weights, and on a few photos it is the noisier guide.
  const bool by_loss = !std::ranges::all_of(spec.outputs, &std::vector<float>::empty, &OutputSpec::class_weights) ||
                       (spec.has_new_head() && habits_of(draft).head_overfits);
  recipe = {
      .optimizer = choose_optimizer(decisions),
      .batch = decisions.obey(keys::batch, recipe.batch),
      .seed = static_cast<uint64_t>(decisions.obey(keys::seed, 0)),
      .patience = decisions.obey(keys::patience).value_or(0),
      .keep_best = decisions.obey(keys::keep, draft.validation.size() > 0 ? KeptEpoch::Best : KeptEpoch::Last) ==
                   KeptEpoch::Best,
      .blank_head = spec.has_new_head() && !draft.earlier,
      .kept_by = by_loss ? "loss" : draft.headline()};
  choose_augmentation(draft);
  // The scaling of the targets, where there is one, comes after the layers and is not trained.
  Graph layers = draft.model.graph();
  if (spec.input.standardization && spec.input.standardization->targets) fold_output_scaling(layers);
  const Plan plan = compile(layers, {});
  const std::vector<int> head = select_operators(plan, "head");
  recipe.stages = default_stages(draft, plan);
  for (Stage& stage : recipe.stages) obey_stage_settings(decisions, recipe, stage);
  const Stage last = recipe.stages.back();
  decisions.record(keys::train, describe_selection(plan, last.trainable));
  decisions.record(keys::lr, last.learning_rate);
  decisions.record(keys::schedule, last.schedule);
  decisions.record(keys::warmup, last.warmup_epochs);
  if (last.trainable != head) choose_smoothing(draft);
  if (spec.has_new_head() && std::ranges::count(last.trainable, head.front()) == 0)
    decisions.warn("The head has new outputs, but is not among the layers being trained.");
  add_rounding(draft, plan);
  assemble(draft);
  report_recipe(draft);
}

}  // namespace hone
