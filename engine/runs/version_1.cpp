#include "engine/runs/version_1.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/edit/head.h"
#include "engine/edit/new_model.h"
#include "engine/edit/scaling.h"
#include "engine/format/metadata.h"
#include "engine/plan/passes.h"
#include "engine/plan/selection.h"
#include "engine/runs/checkpoint_files.h"
#include "engine/runs/stored_json.h"
#include "engine/runs/version_1_split.h"
#include "engine/setup/input_range.h"
#include "engine/setup/load_data.h"
#include "engine/setup/quantization.h"

namespace hone::version_1 {
namespace {

/// Version 1 also took "A-" for "A".
int find_as_then(const std::vector<std::string>& labels, const std::string& name) {
  const int found = find_label(labels, name);
  const size_t first = name.find_first_not_of("-_");
  return found != kNone || first == name.npos
             ? found
             : find_label(labels, name.substr(first, name.find_last_not_of("-_") + 1 - first));
}

/// What run.json says beside the settings.
struct Facts {
  std::vector<std::string> classes;
  std::vector<std::string> features;
  std::optional<Standardization> standardization;
  std::string model_hash;
  uint64_t data_hash = 0;
  int64_t train_samples = 0;
  std::set<std::string> set_aside;  ///< Each sample's name or number, as JSON.
};

Facts read_facts(const Run& run) {
  return read_stored(run.folder / "run.json", [](Json stored) {
    Facts facts{.model_hash = stored.at("model_hash"),
                .data_hash = std::stoull(stored.at("data_hash").get<std::string>(), nullptr, 16),
                .train_samples = stored.at("split").at("train_samples")};
    require(facts.train_samples > 0 && facts.train_samples <= INT_MAX, "it has no training samples");
    if (stored["classes"].is_array()) stored["classes"].get_to(facts.classes);
    if (stored["features"].is_array()) stored["features"].get_to(facts.features);
    for (const Json& sample : stored["split"].at("validation")) facts.set_aside.insert(sample.dump());
    const auto scaling = [&](const char* scale, const char* offset) {
      const Normalization result{stored["standardization"].at(scale), stored["standardization"].at(offset)};
      require(!result.scale.empty() && result.scale.size() == result.offset.size(),
              "its scales and offsets do not match");
      return result;
    };
    if (stored["standardization"].is_object()) {
      facts.standardization = Standardization{scaling("scale", "offset")};
      if (stored["standardization"].contains("target_scale"))
        facts.standardization->targets = scaling("target_scale", "target_offset");
    }
    return facts;
  });
}

class Migration {
 public:
  Migration(const Run& run, Task& task)
      : run_(run),
        given_(run.settings),
        chosen_(run.chosen),
        facts_(read_facts(run)),
        task_(task),
        spec_(task.spec),
        dataset_(task.train.dataset.get()) {}

  void run() {
    require(facts_.model_hash == hex(content_hash(task_.file.source.span())),
            "{} is not the model that the run in {} tuned. Put that one back", task_.model_path.string(),
            run_.folder.string());
    assemble(task_);
    spec_.data.hash = facts_.data_hash;
    if (dataset_)
      spec_.data = {dataset_->readers, dataset_->reading, dataset_->feature_names, given_.edits, facts_.data_hash};
    spec_.precision = given_[keys::precision].value_or(Precision::Same);
    spec_.circle_plus = given_[keys::circle_plus].value_or(false);
    spec_.batch_loss = given_[keys::reduction].value_or(BatchLoss::Mean);
    spec_.warm_start = given_.has(keys::start_from);
    spec_.free_logits = given_.text(keys::train) != "none";
    spec_.recipe.stages.emplace_back();
    restore_input();
    restore_outputs();
    find_head_size();
    if (dataset_) restore_split();
    restore_recipe();
  }

 private:
  Normalization pixel_range() const {
    const Graph& graph = task_.original.graph();
    const Description described = read_description(task_.original);
    const InputForm form = dataset_ ? dataset_->form : InputForm{.features = 3};
    if (given_.has(keys::input_mean) || given_.has(keys::input_std))
      return from_moments(given_[keys::input_mean].value_or(keys::Numbers()),
                          given_[keys::input_std].value_or(keys::Numbers()), form);
    if (!given_.has(keys::input_range) && graph.tensors[graph.inputs[0]].real()) {
      if (!described.mean.empty()) return from_moments(described.mean, described.deviation, form);
      const Tensor* quantized = quantized_input(graph);
      if (const auto range = quantized ? real_range(*quantized) : std::nullopt) return from_range(*range);
    }
    const keys::Numbers range = chosen_[keys::input_range].value_or(keys::Numbers{0, 255});
    return from_range({range.front(), range.back()});
  }

  void restore_input() {
    InputSpec& input = spec_.input;
    input.pixels = input.in_metadata = dataset_ ? dataset_->form.pixels
                                                : chosen_.has(keys::input_range) || given_.has(keys::input_mean) ||
                                                      given_.has(keys::input_std) ||
                                                      read_description(task_.original).mean.size() > 1;
    if (input.pixels) input.normalization = pixel_range();
    input.standardization = facts_.standardization;
    for (const std::string& name : dataset_ ? chosen_[keys::augment].value_or(keys::Words()) : keys::Words()) {
      // Version 1 shifted by up to a tenth of a sample's length, and so did not shift a short sample.
      const bool idle = name == "shift" && elements(dataset_->inputs->shape()) / dataset_->form.features < 10;
      if (name != "none" && !idle) input.augmentation.push_back(name);
    }
  }

  /// Sets the problem and what goes with it, for a spec that has its loss.
  void name_problem(const Plan& plan, OutputSpec& output) const {
    const Objective objective =
        choose_objective(plan, output.loss, output.class_axis, plan.graph.outputs.at(output.index));
    const ClassLayout layout = class_layout(plan, objective);
    const Annotation* annotation = dataset_ ? dataset_->annotation(output.index) : nullptr;
    const int64_t targets = annotation ? elements(annotation->values->shape()) : layout.size();
    const bool files = annotation && annotation->mask_classes > 0;
    const bool one_class =
        annotation
            ? targets == 1 && (layout.size() > 1 || !annotation->class_names.empty() ||
                               (output.loss == Loss::BinaryCrossEntropy && !stored_classes(*annotation).empty()))
            : !dataset_ && chosen_.has(keys::classes) && layout.positions() == 1;
    output.reconstructs = dataset_ && !annotation;
    output.one_channel = files && targets == layout.size();
    output.problem = output.reconstructs                 ? "values"
                     : one_class                         ? "classes"
                     : files || targets != layout.size() ? "masks"
                     : output.loss == Loss::CrossEntropy ? (layout.positions() == 1 ? "classes" : "masks")
                     : output.loss == Loss::BinaryCrossEntropy && !annotation ? "labels"
                                                                              : "values";
    if (files && !output.one_channel && output.loss == Loss::CrossEntropy)
      output.weight /= static_cast<float>(targets);
  }

  void restore_outputs() {
    const Plan plan = compile(task_.model.graph(), {});
    const keys::Numbers weights = given_[keys::loss_weights].value_or(keys::Numbers());
    for (int index = 0;
         index < std::ssize(plan.graph.outputs) && (index == 0 || (dataset_ && dataset_->annotation(index)));
         ++index) {
      OutputSpec output{.index = index, .weight = index < std::ssize(weights) ? weights[index] : 1};
      if (index == 0) {
        output.names = facts_.classes;
        output.loss = chosen_[keys::loss].value_or(Loss::MeanSquared);
        output.class_axis = given_[keys::class_axis].value_or(-1);
        output.label_smoothing = static_cast<float>(chosen_[keys::label_smoothing].value_or(0));
      } else {
        const int tensor = plan.graph.outputs[index];
        const bool numbers = elements(dataset_->annotation(index)->values->shape()) != stored_floats(plan, tensor);
        output.loss = numbers ? Loss::CrossEntropy : choose_objective(plan, {}, -1, tensor).loss;
      }
      name_problem(plan, output);
      spec_.outputs.push_back(output);
    }

    OutputSpec& first = spec_.outputs.front();
    const Annotation* annotation = dataset_ ? dataset_->annotation(0) : nullptr;
    const std::vector<std::string> names = annotation ? annotation->class_names : std::vector<std::string>();
    for (const std::string& name : names) first.class_outputs[name] = find_as_then(first.names, name);
    // Names that are all numbers were outputs, unless all of them were also among the model's names.
    if (std::erase_if(first.class_outputs, [](const auto& entry) { return entry.second == kNone; }) > 0)
      first.class_outputs.clear();
    for (const auto& [name, output] :
         first.problem == "classes" ? given_[keys::class_map].value_or(ClassMap()) : ClassMap()) {
      const int known = find_label(names, name);
      first.class_outputs[known == kNone ? name : names[known]] = output;
    }
  }

  /// The heads that the run may have had. Without class names, nothing says how many outputs a new one has.
  std::vector<std::optional<NewHead>> possible_heads() const {
    const std::optional<Head> old = find_head(task_.original.graph());
    const std::optional<OldClasses> mode = chosen_[keys::classes];
    std::vector<std::optional<NewHead>> heads{std::nullopt};
    if (mode.value_or(OldClasses::Keep) == OldClasses::Keep) return heads;
    std::vector<int> sizes{static_cast<int>(facts_.classes.size()), 1};
    if (facts_.classes.empty()) {
      sizes.resize(2000);
      std::iota(sizes.begin(), sizes.end(), 1);
      const Annotation* annotation = dataset_ ? dataset_->annotation(0) : nullptr;
      if (const std::vector<int> numbers = annotation ? stored_classes(*annotation) : std::vector<int>();
          !numbers.empty())
        sizes.insert(sizes.begin(), std::ranges::max(numbers) + 1);
    }
    for (const int size : sizes)
      heads.emplace_back(NewHead{size, mode == OldClasses::Extend && old ? old->classes : 0, !old});
    return heads;
  }

  /// A checkpoint names the graph that it is for, so it tells which head the run had.
  void find_head_size() {
    std::optional<uint64_t> wanted;
    std::string obstacle = "it has no checkpoint";
    for (const Path& file : checkpoint_files(run_.folder)) {
      try {
        wanted = checkpoint_graph_hash(read_file(file));
      } catch (const Error& error) {
        obstacle = fmt::format("cannot use the checkpoint {}: {}", file.string(), error.what());
      }
    }
    for (const std::optional<NewHead>& head : wanted ? possible_heads() : std::vector<std::optional<NewHead>>()) {
      spec_.outputs.front().new_head = head;
      try {
        assemble(task_);
        if (graph_hash(task_.model.graph()) == wanted) return;
        obstacle = "its checkpoints belong to another model";
      } catch (const Error& error) {
        obstacle = error.what();
      }
    }
    fail("the run in {} has no weights to use: {}", run_.folder.string(), obstacle);
  }

  void restore_split() {
    Task split = task_;
    bind_targets(split, split.train, given_.edits);
    std::vector<int>& samples = split.train.indices;
    std::erase_if(samples, [&](int sample) { return is_excluded(given_.edits, *dataset_, sample); });
    if (!has_separate_validation(split)) {
      const auto was_set_aside = [&](int sample) {
        const Json name = dataset_->names.empty() ? Json(sample) : Json(dataset_->name(sample));
        return facts_.set_aside.contains(name.dump(-1, ' ', false, Json::error_handler_t::replace));
      };
      split.validation = split.train;
      std::erase_if(split.validation.indices, std::not_fn(was_set_aside));
      // Only splitting again tells which duplicates and overlapping windows were on neither side.
      const Split again =
          split_again(*dataset_, samples, {split.train.classes().begin(), split.train.classes().end()},
                      chosen_[keys::val_split].value_or(0), chosen_[keys::seed].value_or(0));
      std::erase_if(samples, was_set_aside);
      if (again.validation == split.validation.indices) samples = again.train;
    }
    record_split(split);
    spec_.split = split.spec.split;
    if (data_hash(split) == facts_.data_hash) restore_class_weights(split.train);
  }

  void restore_class_weights(const Examples& train) {
    const ClassWeights wanted = given_[keys::class_weights].value_or(ClassWeights());
    std::vector<float>& weights = spec_.outputs.front().class_weights = wanted.numbers;
    if (!wanted.balanced) return;
    const std::vector<int64_t> counts = train.problems.front()->count_classes(train.targets.front(), train.indices);
    const int64_t present = std::ssize(counts) - std::ranges::count(counts, 0);
    for (const int64_t count : counts)
      weights.push_back(static_cast<float>(train.size()) /
                        static_cast<float>(present * std::max<int64_t>(1, count)));
  }

  bool classifies_photos() const {
    if (!dataset_) return !given_.has(keys::augment) && chosen_.text(keys::augment) == "flip,crop";
    return dataset_->form.photos && dataset_->form.picture->channels == 3 &&
           spec_.outputs.front().problem == "classes";
  }

  /// Version 1 ignored spaces, and counted a constant that only scales the input as a layer's weight.
  static std::vector<int> select(const Plan& plan, std::string which) {
    std::erase(which, ' ');
    const std::vector<int> all = weighted_operators(plan);
    if (!which.starts_with("last:")) return which == "all" ? all : select_operators(plan, which);
    return {all.end() - std::clamp<ptrdiff_t>(std::atoll(which.substr(5).c_str()), 0, std::ssize(all)), all.end()};
  }

  /// The stages before any quantization-aware one. The last has the rate, schedule and warm-up that the run
  /// recorded.
  std::vector<Stage> plain_stages(const Plan& plan) const {
    const int64_t steps = (facts_.train_samples + spec_.recipe.batch - 1) / spec_.recipe.batch;
    const auto epochs_for = [&](int64_t wanted, int least, int most) {
      return static_cast<int>(std::clamp<int64_t>((wanted + steps - 1) / steps, least, most));
    };
    const int epochs = chosen_[keys::epochs].value_or(1);
    const bool blank = spec_.recipe.blank_head;
    const std::vector<int> layers = select(plan, given_[keys::train].value_or("all"));
    const Stage body{.name = layers == select(plan, "all") ? "All layers" : "Layers " + given_.text(keys::train),
                     .trainable = layers,
                     .epochs = epochs,
                     .learning_rate = static_cast<float>(chosen_[keys::lr].value_or(1e-3)),
                     .schedule = chosen_[keys::schedule].value_or(Schedule::Cosine),
                     .warmup_epochs = static_cast<float>(chosen_[keys::warmup].value_or(0)),
                     .augment = true};
    if (untrained(task_.original) && !given_.has(keys::start_from)) return {body};

    std::vector<Stage> stages{body, body};
    Stage& head = stages.front();
    head.name = "Head";
    head.trainable = select(plan, "head");
    head.augment = given_.has(keys::augment);
    stages.back().averaged = !given_.has(keys::lr);
    if (layers == head.trainable) return {head};
    if (given_.has(keys::train) || given_.has(keys::start_from)) return {stages.back()};
    if (epochs < 2) return {blank ? head : stages.back()};

    head.epochs = blank ? epochs_for(300, 2, 50) : epochs_for(100, 1, 10);
    if (given_.has(keys::epochs)) head.epochs = std::clamp(epochs / (blank ? 2 : 4), 1, head.epochs);
    stages.back().epochs = std::max(0, epochs - head.epochs);
    if (!given_.has(keys::lr))
      head.learning_rate = spec_.recipe.optimizer.kind == OptimizerKind::Sgd ? 1e-2F : blank ? 3e-3F : 1e-3F;
    if (!given_.has(keys::warmup)) head.warmup_epochs = 0;
    return stages;
  }

  void add_rounding(const Plan& plan, std::vector<Stage>& stages) const {
    if (task_.storage.empty() || given_[keys::quantization_aware] == false) return;
    for (Stage& stage : stages) stage.rounded = stage.trainable == select(plan, "head");
    if (!stages.back().rounded && stages.back().epochs >= 3 && !given_.has(keys::schedule)) {
      Stage last = stages.back();
      last.name = "Quantization-aware";
      last.epochs /= 2;
      last.warmup_epochs = 0;
      if (last.schedule != Schedule::Constant) last.learning_rate /= 2;
      stages.back().epochs -= last.epochs;
      stages.push_back(last);
    }
    stages.back().rounded = true;
  }

  void restore_recipe() {
    const auto real = [&](const Key<double>& key, double absent) {
      return static_cast<float>(given_[key].value_or(absent));
    };
    const OptimizerKind kind = given_[keys::optimizer].value_or(OptimizerKind::Adam);
    const bool validated = given_.has(keys::val) || !facts_.set_aside.empty();
    const bool by_loss =
        !spec_.outputs.front().class_weights.empty() || (spec_.has_new_head() && classifies_photos());
    spec_.recipe = {.optimizer = {kind, real(keys::momentum, 0),
                                  real(keys::weight_decay, kind == OptimizerKind::AdamW ? 0.01 : 0),
                                  real(keys::clip_norm, 0), 0.9},
                    .batch = chosen_[keys::batch].value_or(32),
                    .seed = static_cast<uint64_t>(chosen_[keys::seed].value_or(0)),
                    .patience = validated ? given_[keys::patience].value_or(0) : 0,
                    .keep_best = validated && given_[keys::keep] != KeptEpoch::Last,
                    .blank_head = spec_.has_new_head() && !given_.has(keys::start_from),
                    .kept_by = by_loss ? "loss" : "accuracy"};
    Graph layers = task_.model.graph();
    if (facts_.standardization && facts_.standardization->targets) fold_output_scaling(layers);
    const Plan plan = compile(layers, {});
    spec_.recipe.stages = plain_stages(plan);
    add_rounding(plan, spec_.recipe.stages);
  }

  const Run& run_;
  const Settings& given_;
  const Settings& chosen_;
  Facts facts_;
  Task& task_;
  RunSpec& spec_;
  const Dataset* dataset_;  ///< Null if the data is gone.
};

}  // namespace

RunSpec spec_for_reading(const Run& run, const Model& file) {
  RunSpec spec;
  Decisions decisions(run.settings);
  spec.focus = {decisions.obey(keys::signature).value_or(""),
                decisions.obey(keys::input_shape).value_or(std::vector<Shape>())};
  spec.focus.outputs = choose_loss_tensors(choose_graph(file, spec.focus).graph(), decisions);
  constexpr const Setting* kReading[]{&keys::features, &keys::group,  &keys::window, &keys::stride,
                                      &keys::decimal,  &keys::resize, &keys::colour, &keys::layout};
  spec.data.reading =
      run.settings.only([&](const Setting& setting) { return std::ranges::count(kReading, &setting) > 0; });
  if (!run.settings.has(keys::resize)) spec.data.reading.set(keys::resize, "squash");
  spec.data.features = run.settings[keys::features].value_or(keys::Words());
  // Those in run.json have lost their letter case.
  if (const Facts facts = read_facts(run); !std::ranges::equal(spec.data.features, facts.features, {}, folded))
    spec.data.features = facts.features;
  spec.data.edits = run.settings.edits;
  return spec;
}

void rescore(const Task& task, TrainState& state) {
  const OutputSpec& output = task.spec.outputs.front();
  if (output.problem != "masks" || task.validation.size() == 0 || !state.kept_score.measured() ||
      std::ranges::count(state.kept_score.metrics, "mean_iou", &Metric::name) > 0)
    return;
  // evaluate() leaves class weights out, so with them the next epoch sets the standard.
  state.kept_score = output.class_weights.empty() ? evaluate(task, state.kept, task.validation).score : Score();
  state.stage_best = {};
}

void complete_spec(const Run& run, Task& task) { Migration(run, task).run(); }

}  // namespace hone::version_1
