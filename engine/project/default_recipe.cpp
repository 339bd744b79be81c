// What is not given is chosen here. docs/training.md gives the reasons.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/edit/new_model.h"
#include "engine/edit/scaling.h"
#include "engine/model/error.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/project/fitting.h"

namespace hone {
namespace {

constexpr std::array<std::string_view, 3> kScheduleNames{"constant", "cosine", "step"};

bool classifies_photos(const Task& task) {
  return task.train.dataset->kind == SampleKind::Photos && task.train.picture.channels == 3 &&
         !task.train.classes.empty();
}

/// A new head soon fits a few photos perfectly, and would then leave the layers before it no gradient.
void choose_smoothing(Task& task) {
  if (!task.new_outputs || !classifies_photos(task) || task.settings.has("loss") ||
      task.settings.has("label-smoothing"))
    return;
  task.objective.label_smoothing = 0.1F;
  task.chosen.set("label-smoothing", "0.1");
  task.notes.emplace_back("Labels are smoothed by 0.1, so the loss stays above 0.");
}

void choose_augmentation(Task& task) {
  // A mirrored photo shows the same thing. A mirrored digit or spectrogram does not, and those are grey or arrays.
  if (!task.settings.has("augment")) task.chosen.set("augment", classifies_photos(task) ? "flip,crop" : "none");
  const std::vector<std::string> kinds = task.chosen.list("augment");
  const auto has = [&](const char* kind) { return std::ranges::count(kinds, kind) > 0; };
  Augmentation& augmentation = task.train.augmentation;
  augmentation = {has("flip"), has("crop"), has("rotate"), has("colour"), has("noise"), has("shift")};
  require(!augmentation.for_pictures() || task.train.picture.height > 0,
          "--augment flip, crop, rotate and colour need photos or arrays of pixels");
  const bool moves = augmentation.flip || augmentation.crop || augmentation.rotate;
  require(!moves || !task.train.classes.empty(),
          "--augment flip, crop and rotate would move the picture but not its targets");
}

void choose_class_weights(Task& task) {
  const std::string wanted = task.settings.text("class-weights");
  const bool balanced = wanted == "balanced";
  if (!wanted.empty() && !balanced && wanted != "none") {
    task.recipe.class_weights = task.settings.reals("class-weights");
    require(task.recipe.class_weights.size() == task.classes.size(),
            "--class-weights has {} numbers, but the model has {} classes", task.recipe.class_weights.size(),
            task.classes.size());
  }
  require(!balanced || !task.train.classes.empty(), "--class-weights balanced needs one class for each sample");
  if (task.train.classes.empty()) return;
  std::vector<int> counts(task.classes.size());
  for (const int sample : task.train.indices) ++counts[task.train.classes[sample]];
  std::vector<std::string> listed;
  int fewest = std::ranges::max(counts);
  for (size_t output = 0; output < counts.size(); ++output) {
    if (counts[output] == 0) continue;
    listed.push_back(fmt::format("{} {}", task.classes[output], counts[output]));
    fewest = std::min(fewest, counts[output]);
  }
  if (listed.size() <= 20)
    task.notes.push_back(fmt::format("Training samples by class: {}.", fmt::join(listed, ", ")));
  if (listed.size() < counts.size()) {
    task.warnings.push_back(
        fmt::format("{} of the model's {} classes have no training sample, so it will unlearn them.",
                    counts.size() - listed.size(), counts.size()));
  }
  if (wanted.empty() && std::ranges::max(counts) >= 5 * fewest) {
    task.warnings.push_back(
        fmt::format("The classes are unbalanced, from {} to {} samples. Judge by each class's recall, and try "
                    "--class-weights balanced.",
                    fewest, std::ranges::max(counts)));
  }
  for (size_t output = 0; balanced && output < counts.size(); ++output) {
    task.recipe.class_weights.push_back(static_cast<float>(task.train.size()) /
                                        static_cast<float>(listed.size() * std::max(1, counts[output])));
  }
}

Optimizer choose_optimizer(const Settings& settings) {
  const std::string name = settings.text("optimizer");
  const auto real = [&](const char* setting, double absent) {
    return static_cast<float>(settings.real(setting).value_or(absent));
  };
  return {name == "sgd"     ? Optimizer::Kind::Sgd
          : name == "adamw" ? Optimizer::Kind::AdamW
                            : Optimizer::Kind::Adam,
          real("momentum", 0), real("weight-decay", name == "adamw" ? 0.01 : 0), real("clip-norm", 0)};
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
    double sum = 0;
    for (const float weight : filter) sum += std::abs(weight);
    if (sum > 0) sizes.push_back(sum / static_cast<double>(filter.size()));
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

std::vector<Stage> default_stages(const Task& task, const Plan& plan) {
  const Settings& settings = task.settings;
  const int64_t steps = task.training().steps_per_epoch();
  const auto epochs_for = [&](int64_t wanted_steps, int least, int most) {
    return static_cast<int>(std::clamp<int64_t>((wanted_steps + steps - 1) / steps, least, most));
  };
  const auto select = [&](std::string_view which) { return select_operators(plan, which); };
  const std::vector<int> chosen = select(settings.has("train") ? settings.text("train") : "all");
  if (untrained(task.original) && !settings.has("start-from")) {
    return {{"All layers", chosen, epochs_for(2000, 5, 200), 3e-3F, Schedule::Cosine, 0, true}};
  }
  const bool blank = task.new_outputs && !settings.has("start-from");
  // Unless it is asked for, the head goes without augmentation, so that the layers before it run only once.
  Stage head{"Head",
             select("head"),
             blank ? epochs_for(300, 2, 50) : epochs_for(100, 1, 10),
             blank ? 3e-3F : 1e-3F,
             Schedule::Cosine,
             0,
             settings.has("augment")};
  Stage body{chosen == select("all") ? "All layers" : "Layers " + settings.text("train"),
             chosen,
             epochs_for(400, 3, 30),
             body_rate(plan, chosen),
             Schedule::Cosine,
             static_cast<float>(epochs_for(24, 1, 24)),
             true};
  body.averaged = true;
  if (chosen == head.trainable) {
    head.epochs = epochs_for(600, 2, 50);
    // With that many steps, a faster rate overfits a wide head.
    if (classifies_photos(task) && head.epochs * steps >= 600 && reads_many_features(plan, head.trainable))
      head.learning_rate = 1e-3F;
    return {head};
  }
  if (settings.has("train") || settings.has("start-from")) return {body};
  if (const auto epochs = settings.integer("epochs")) {
    if (*epochs < 2) return {blank ? head : body};
    head.epochs = std::clamp(*epochs / (blank ? 2 : 4), 1, head.epochs);
    body.epochs = *epochs - head.epochs;
  }
  return {head, body};
}

void obey_settings(const Settings& settings, bool only_stage, Stage& stage) {
  if (only_stage) stage.epochs = settings.integer("epochs").value_or(stage.epochs);
  if (settings.text("optimizer") == "sgd") stage.learning_rate = 1e-2F;
  if (settings.has("lr")) {
    stage.learning_rate = static_cast<float>(*settings.real("lr"));
    stage.schedule = Schedule::Constant;
    stage.averaged = false;
    stage.warmup_epochs = 0;
  }
  if (settings.has("schedule")) {
    stage.schedule = static_cast<Schedule>(std::ranges::find(kScheduleNames, settings.text("schedule")) -
                                           kScheduleNames.begin());
    stage.warmup_epochs = 0;
  }
  stage.warmup_epochs = static_cast<float>(
      settings.real("warmup").value_or(std::min<double>(stage.warmup_epochs, stage.epochs / 4.0)));
}

/// A head is trained on rounded features throughout, which costs nothing. Other layers end with some such epochs.
void add_rounding(const Task& task, const Plan& plan, std::vector<Stage>& stages) {
  if (task.storage.empty() || task.settings.text("quantization-aware") == "no") return;
  for (Stage& stage : stages) stage.rounded = stage.trainable == select_operators(plan, "head");
  Stage& body = stages.back();
  // A schedule that was given is not cut in two.
  if (body.rounded || body.epochs < 3 || task.settings.has("schedule")) return void(body.rounded = true);
  Stage last = body;
  last.name = "Quantization-aware";
  last.rounded = true;
  last.epochs = body.epochs / 2;
  last.warmup_epochs = 0;
  if (last.schedule != Schedule::Constant) last.learning_rate /= 2;
  body.epochs -= last.epochs;
  stages.push_back(last);
}

}  // namespace

void choose_recipe(Task& task) {
  const Settings& settings = task.settings;
  Recipe& recipe = task.recipe;
  recipe = {.optimizer = choose_optimizer(settings),
            .batch = settings.integer("batch").value_or(32),
            .threads = task.threads(),
            .seed = static_cast<uint64_t>(settings.integer("seed").value_or(0)),
            .patience = task.validation.size() ? settings.integer("patience").value_or(0) : 0,
            .keep_best = task.validation.size() > 0 && settings.text("keep") != "last",
            .blank_head = task.new_outputs && !settings.has("start-from"),
            .cache_bytes = cache_share(settings)};
  if (settings.has("momentum") && recipe.optimizer.kind != Optimizer::Kind::Sgd)
    task.warnings.emplace_back("--momentum concerns only --optimizer sgd.");
  if (settings.integer("patience") > 0 && recipe.patience == 0)
    task.warnings.emplace_back("--patience needs validation data, and there is none.");
  if (settings.has("classes") && task.classes.empty())
    task.warnings.emplace_back("--classes concerns only data with classes.");
  choose_augmentation(task);
  choose_class_weights(task);
  // Accuracy would undo class weights, and on a few photos it is the noisier guide.
  recipe.by_loss = !recipe.class_weights.empty() || (task.new_outputs && classifies_photos(task));

  // The scaling of the targets, where there is one, comes after the layers and is not trained.
  Graph layers = task.model.graph();
  if (task.scaled_targets) fold_output_scaling(layers);
  const Plan plan = compile(layers, {});
  recipe.stages = default_stages(task, plan);
  for (Stage& stage : recipe.stages) obey_settings(settings, recipe.stages.size() == 1, stage);
  const Stage last = recipe.stages.back();
  if (last.trainable != select_operators(plan, "head")) choose_smoothing(task);
  add_rounding(task, plan, recipe.stages);
  int epochs = 0;
  for (const Stage& stage : recipe.stages) {
    epochs += stage.epochs;
    task.notes.push_back(fmt::format(
        "{}: {} epoch{} of {} at {:g}, {}{}{}.", stage.name, stage.epochs, stage.epochs == 1 ? "" : "s",
        settings.has("optimizer") ? settings.text("optimizer") : "adam", stage.learning_rate,
        kScheduleNames.at(static_cast<size_t>(stage.schedule)), stage.warmup_epochs > 0 ? " after a warm-up" : "",
        stage.augment && task.train.augmentation.any() ? ", with " + task.chosen.text("augment") : ""));
  }

  if (task.new_outputs && !std::ranges::count(last.trainable, select_operators(plan, "head").front())) {
    task.warnings.emplace_back("The head has new outputs, but is not among the layers being trained.");
  }
  task.notes.push_back(fmt::format("Loss {}, batch {}; the {} is kept.", task.chosen.text("loss"), recipe.batch,
                                   !recipe.keep_best ? "last epoch"
                                   : recipe.by_loss  ? "best epoch by validation loss"
                                                     : "best epoch by validation"));
  const auto record = [&](const char* name, const auto& value) {
    if (!settings.has(name)) task.chosen.set(name, fmt::format("{}", value));
  };
  record("train", describe_selection(plan, last.trainable));
  record("optimizer", "adam");
  record("lr", last.learning_rate);
  record("schedule", kScheduleNames.at(static_cast<size_t>(last.schedule)));
  record("warmup", last.warmup_epochs);
  record("epochs", epochs);
  record("batch", recipe.batch);
  record("seed", recipe.seed);
  record("keep", recipe.keep_best ? "best" : "last");
  record("threads", recipe.threads);
}

}  // namespace hone
